#pragma once

#include <memory>

#include "core/os/system.hpp"
#include "runtime/context.hpp"

namespace kiln::impl {

// Memory on a provider: the host's, or a device's.
struct Buffer {
  // A transfer follows the work queued before it, and waits.
  void Write(uint64_t offset, const void* source, uint64_t bytes) const;
  void Read(uint64_t offset, void* destination, uint64_t bytes) const;

  // If the memory was lent with no callback, this waits until no queued work can touch it.
  void EndUnannouncedLoan() const noexcept;

  [[nodiscard]] Address start() const {
    return on_device ? on_device->start + device_offset : Address::Of(in_place);
  }

  std::shared_ptr<Context> context{};
  std::shared_ptr<Loan> loan{};  // Null unless the client lent the memory.
  uint64_t size = 0;
  bool read_only = false;  // Whether kernels may only read it.
  bool host_may_read = true;
  bool host_may_write = true;
  std::shared_ptr<DeviceMemory> on_device{};  // Null on the host provider.
  uint64_t device_offset = 0;                 // Where the buffer starts within `on_device`.
  std::shared_ptr<const void> lease{};        // Null unless `on_device` is a slab: see Slabs.
  std::shared_ptr<DeviceMemory> lent_part{};  // That part alone, once the client has asked for it.
  std::byte* in_place = nullptr;              // The bytes, where the host reaches them directly.
  std::unique_ptr<Pages> pages{};             // Owns the bytes of a buffer on the host provider.
};

}  // namespace kiln::impl

// Objects that use the memory share it, so the handle may be destroyed before them.
struct kiln_buffer {
  [[nodiscard]] kiln::impl::Context& context() const { return *shared->context; }

  std::shared_ptr<kiln::impl::Buffer> shared;
};

namespace kiln::impl {

// The buffer is filled with zeros.
kiln_buffer NewBuffer(Context& context, uint64_t size);

// The arguments of kiln_buffer_wrap_host and kiln_buffer_wrap_cuda.
struct LentMemory {
  void* pointer;
  uint64_t size;
  bool read_only;
};

// The caller begins the buffer's loan.
kiln_buffer WrapHostMemory(Context& context, const LentMemory& lent);
kiln_buffer WrapCudaMemory(Context& context, const LentMemory& lent);

}  // namespace kiln::impl
