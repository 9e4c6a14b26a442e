#pragma once

#include <memory>

#include "core/os/system.hpp"
#include "runtime/context.hpp"

namespace kiln {

// Orders bytes within and across buffers, even where two buffers share memory.
struct Address {
  uintptr_t allocation = 0;  // A driver's handle, or 0 for the host's memory.
  uint64_t byte = 0;

  Address operator+(uint64_t bytes) const { return {allocation, byte + bytes}; }
  auto operator<=>(const Address&) const = default;
};

// Memory on a provider: the host's pages or a device's buffer.
struct Buffer {
  // A transfer follows the work queued before it, and waits.
  void Write(uint64_t offset, const void* source, uint64_t bytes) const;
  void Read(uint64_t offset, void* destination, uint64_t bytes) const;

  std::shared_ptr<Context> context;
  uint64_t size = 0;
  Address start;
  bool read_only = false;  // For kernels.
  bool host_may_read = true;
  bool host_may_write = true;
  const std::byte* client_memory = nullptr;  // Behind a cl_mem with CL_MEM_USE_HOST_PTR.
  std::shared_ptr<DeviceMemory> on_device;
  std::unique_ptr<Pages> on_host;
};

}  // namespace kiln

// Objects that use the memory share it, so the handle may be destroyed before them.
struct kiln_buffer {
  [[nodiscard]] kiln::Context& context() const { return *shared->context; }

  std::shared_ptr<kiln::Buffer> shared;
};

namespace kiln {

// Zero-filled.
kiln_buffer NewBuffer(Context& context, uint64_t size);

}  // namespace kiln
