#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "runtime/work/in_flight.hpp"

namespace kiln::impl {

// Whether queued work, or anything else but its pool, holds a block.
template <typename Block>
bool IsHeld(const std::shared_ptr<Block>& block) {
  return block.use_count() > 1;
}

// Pinned host memory, which every family's transfers pass through. The driver never sees a caller's
// ordinary memory, since a transfer that hangs may still run after the caller has freed that.
// Pinning is slow, so the blocks are reused.
class Staging {
 public:
  static constexpr uint64_t kBlockBytes = 4 * kMiB;
  // A long transfer has so many blocks with the host's threads, and as many again on the bus.
  static constexpr size_t kBlocksInCopy = 4;
  static constexpr size_t kBusyBlocks = 2 * kBlocksInCopy;
  // Below this size, copying even pinned memory is quicker than waiting for the bus.
  static constexpr uint64_t kSmallestUncopied = 64 * kKiB;
  static constexpr std::byte kMark{0xa5};

  // The block of a transfer that begins at `start`.
  template <typename Byte>
  static std::span<Byte> BlockOf(std::span<Byte> bytes, uint64_t start) {
    return bytes.subspan(start, std::min(kBlockBytes, bytes.size() - start));
  }

  struct Slice {
    // The first bytes, which StartRead marks.
    [[nodiscard]] std::span<std::byte> head() const {
      return bytes.first(std::min<size_t>(bytes.size(), 64));
    }
    // Queues a read. If the device skips it, the slice begins with `mark`, and not with an earlier
    // transfer.
    void StartRead(InFlight& work, const DeviceMemory& memory, uint64_t offset,
                   std::byte mark = kMark) const {
      std::ranges::fill(head(), mark);
      work.Begin(&memory).Read(memory, offset, bytes);
    }

    // The bytes are reserved for as long as this is held. It is null if they are the client's.
    std::shared_ptr<StagingMemory> block;
    std::span<std::byte> bytes;
  };

  // A slice that the pool's threads are copying to or from.
  struct InCopy {
    InCopy(Slice held, std::span<const std::byte> from, std::byte* to)
        : slice(std::move(held)), copy(StartCopy(from, to)) {}

    Slice slice;
    BackgroundLoop copy;
  };

  // Pins this many blocks now, so that a shortage shows at once, and not in the middle of a job.
  void Reserve(Backend& backend, size_t blocks) {
    while (blocks_.size() < blocks) blocks_.push_back(backend.AllocateStaging(kBlockBytes));
  }

  // At most a block, which lasts at least until the work that is being queued is done.
  Slice Take(InFlight& work, uint64_t size);
  // Queues a write of any size to the start of `memory`.
  void Write(InFlight& work, DeviceMemory& memory, std::span<const std::byte> bytes);
  // Takes a slice, and starts a read into it.
  Slice StartRead(InFlight& work, const DeviceMemory& memory, uint64_t offset, uint64_t size,
                  std::byte mark = kMark);

  [[nodiscard]] size_t blocks_in_use() const;

  // Memory for the client to fill, or to receive into, which transfers then use as it is.
  std::byte* Pin(Backend& backend, uint64_t size);
  void Unpin(const std::byte* start) { clients_.erase(start); }
  [[nodiscard]] bool HasPinned(std::span<const std::byte> bytes) const;

 private:
  std::map<const std::byte*, std::unique_ptr<StagingMemory>> clients_;
  std::vector<std::shared_ptr<StagingMemory>> blocks_;
  size_t current_ = 0;
  uint64_t taken_ = 0;  // The bytes of the current block that have been handed out.
};

}  // namespace kiln::impl
