#pragma once

#include "runtime/work/queue.hpp"

namespace kiln::impl {

// Device memory that a family's calls reuse. Its contents are lost when it grows.
class Workspace {
 public:
  // kInPlace is a wish. Where the driver grants it, Queue's Write and Download are plain copies.
  enum class Placement : uint8_t { kOnDevice, kInPlace };

  DeviceMemory& Reserve(Queue& queue, uint64_t size, Placement placement = Placement::kOnDevice);
  // Reserves with headroom, for sizes that change from call to call.
  DeviceMemory& Grow(Queue& queue, uint64_t size, Placement placement = Placement::kOnDevice);

  template <typename T>
  DeviceMemory& Upload(Queue& queue, std::span<const T> values) {
    DeviceMemory& memory = Reserve(queue, values.size_bytes());
    queue.Upload(memory, std::as_bytes(values));
    failures_seen_ = queue.failures();
    return memory;
  }

  // Keeps a table on the device. It is uploaded the first time, and again after any call has
  // failed, since the failure may have lost it.
  template <typename T>
  DeviceMemory& Keep(Queue& queue, std::span<const T> values) {
    if (!IsKept(queue)) Upload(queue, values);
    return *memory_;
  }
  [[nodiscard]] bool IsKept(const Queue& queue) const {
    return memory_ && failures_seen_ == queue.failures();
  }

  [[nodiscard]] DeviceMemory* get() const { return memory_.get(); }

 private:
  std::shared_ptr<DeviceMemory> memory_;
  uint64_t size_ = 0;
  uint64_t failures_seen_ = 0;
};

}  // namespace kiln::impl
