#pragma once

#include <vector>

#include "runtime/work/staging.hpp"

namespace kiln::impl {

// Uploads that cross the bus while earlier kernels run. Those kernels may still use the
// destination, so a second queue writes to a landing on the device, and only the copy from there
// waits its turn.
//
// An idle landing is full of Staging::kMark. So a lost write never passes an earlier one off as
// new.
class SideQueue {
 public:
  // Queues a write of at most a block of pinned memory. Returns a fence behind its crossing.
  std::unique_ptr<Fence> Write(InFlight& work, DeviceMemory& memory, uint64_t offset,
                               std::span<const std::byte> bytes);

  [[nodiscard]] size_t landings_in_use() const;

 private:
  DeviceMemory& IdleLanding();

  std::unique_ptr<Backend> side_;  // Null until the first write.
  std::vector<std::shared_ptr<DeviceMemory>> landings_;
};

}  // namespace kiln::impl
