#pragma once

#include <map>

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

  // Whether the landings that are in use come to this many blocks.
  [[nodiscard]] bool HoldsAtLeast(size_t blocks) const;

 private:
  DeviceMemory& IdleLanding(uint64_t size);

  std::unique_ptr<Backend> side_;                                    // Null until the first write.
  std::multimap<uint64_t, std::shared_ptr<DeviceMemory>> landings_;  // By size, a power of two.
};

}  // namespace kiln::impl
