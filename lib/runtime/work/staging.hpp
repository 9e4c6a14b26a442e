#pragma once

#include <algorithm>
#include <vector>

#include "core/sizes.hpp"
#include "runtime/work/in_flight.hpp"

namespace kiln::impl {

// Pinned host memory that every family's transfers pass through. The driver never sees a caller's
// own memory, since a transfer that hangs may still run after the caller has freed that. Pinning is
// slow, so the blocks are reused.
class Staging {
 public:
  static constexpr uint64_t kBlockBytes = 4 * kMiB;
  // So many blocks are enough to fill one while the others cross the bus.
  static constexpr size_t kBusyBlocks = 4;
  static constexpr std::byte kMark{0xa5};

  struct Slice {
    // The first bytes, which StartRead marks.
    [[nodiscard]] std::span<std::byte> head() const {
      return bytes.first(std::min<size_t>(bytes.size(), 64));
    }

    std::shared_ptr<StagingMemory> block;  // The bytes are reserved for as long as this is held.
    std::span<std::byte> bytes;
    bool may_write_ahead;  // That takes device memory for the block, so only the busy blocks may.
  };

  // Pins this many blocks now, so that a shortage shows at once, and not in the middle of a job.
  void Reserve(Backend& backend, size_t blocks) {
    while (blocks_.size() < blocks) blocks_.push_back(backend.AllocateStaging(kBlockBytes));
  }

  // Copies at most a block into a slice, which lasts until the work that is being queued is done.
  Slice CopyOf(InFlight& work, std::span<const std::byte> bytes);
  // Queues a write of any size to the start of `memory`.
  void Write(InFlight& work, DeviceMemory& memory, std::span<const std::byte> bytes);
  // Queues a read of at most a block. If the device skips it, the slice begins with `mark`, and not
  // with an earlier transfer.
  Slice StartRead(InFlight& work, const DeviceMemory& memory, uint64_t offset, uint64_t size,
                  std::byte mark = kMark);

  [[nodiscard]] size_t blocks_in_use() const;

 private:
  Slice Take(InFlight& work, uint64_t size);

  std::vector<std::shared_ptr<StagingMemory>> blocks_;
  size_t current_ = 0;
  uint64_t taken_ = 0;  // The bytes of the current block that have been handed out.
};

}  // namespace kiln::impl
