// The seam between families and device APIs: one in-order queue on one device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "core/control.hpp"

namespace kiln {

// What a backend hands out must be destroyed before it, and after the queue has drained.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

class DeviceMemory : public Resource, public std::enable_shared_from_this<DeviceMemory> {
 public:
  // The driver's name for it.
  [[nodiscard]] virtual uintptr_t handle() const = 0;
};

// Host memory that transfers can use without blocking the caller.
class StagingMemory : public Resource {
 public:
  [[nodiscard]] virtual void* data() const = 0;
};

// A point in the queue.
class Fence : public Resource {
 public:
  // Throws if the work before it failed.
  virtual bool Reached() = 0;
  virtual void Wait() { WaitOrCancel(Control()); }
  // Throws as soon as it is cancelled, without waiting for the device.
  virtual void WaitOrCancel(const Control& control) {
    control.WaitUntil([&] { return Reached(); });
  }
};

// A null DeviceMemory is a null pointer in the kernel. An int or a float goes as its bits.
using Argument = std::variant<const DeviceMemory*, uint32_t, uint64_t>;

struct Grid {
  uint64_t groups;
  uint32_t group_size;
  uint32_t shared_bytes = 0;  // CUDA's dynamic shared memory. OpenCL kernels declare their own.
};

class Program : public Resource {
 public:
  virtual void Launch(const std::string& kernel, Grid grid,
                      std::span<const Argument> arguments) = 0;
};

// Transfers and launches return at once. One thread at a time. Failures are thrown as
// KILN_ERROR_OUT_OF_MEMORY, KILN_ERROR_BUILD or KILN_ERROR_DEVICE.
class Backend : public Resource {
 public:
  // The driver's name for the queue.
  [[nodiscard]] virtual void* handle() const = 0;

  // `image` is OpenCL C or a CUDA fatbin. Only the former takes `options`.
  virtual std::unique_ptr<Program> Load(std::string_view image, const std::string& options) = 0;

  // Zeroed. Drivers allocate lazily, so this also touches the memory: a shortage shows here.
  virtual std::unique_ptr<DeviceMemory> Allocate(uint64_t size) = 0;
  // Neither zeroed nor waited for.
  virtual std::unique_ptr<DeviceMemory> AllocateLazily(uint64_t size) { return Allocate(size); }
  virtual std::unique_ptr<StagingMemory> AllocateStaging(uint64_t size) = 0;

  // Lets kernels read host memory in place. Null where the API cannot.
  virtual std::unique_ptr<DeviceMemory> View(std::span<const std::byte> /*bytes*/) {
    return nullptr;
  }

  virtual void Clear(DeviceMemory& memory, uint64_t size) = 0;
  virtual void Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) = 0;
  virtual void Read(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) = 0;

  // Also submits everything queued so far.
  virtual std::unique_ptr<Fence> Mark() = 0;
  // A read from the start of the memory, and a mark. An API may do both in one command.
  virtual std::unique_ptr<Fence> ReadAndMark(const DeviceMemory& memory,
                                             std::span<std::byte> bytes) {
    Read(memory, 0, bytes);
    return Mark();
  }

  // Waits for the queue to empty, whether or not its work succeeds.
  virtual void Drain() noexcept = 0;
};

}  // namespace kiln
