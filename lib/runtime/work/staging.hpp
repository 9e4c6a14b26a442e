#pragma once

#include <vector>

#include "core/sizes.hpp"
#include "runtime/backend.hpp"

namespace kiln::impl {

// Pinned host memory that transfers pass through. Pinning is slow, so its blocks are reused.
class StagingPool {
 public:
  static constexpr uint64_t kBlockBytes = 4 * kMiB;
  // Enough to fill one while others cross the bus. Only these get a twin on the device.
  static constexpr size_t kBusyBlocks = 4;

  struct Slice {
    std::shared_ptr<StagingMemory> block;  // The bytes are reserved for as long as this is held.
    std::span<std::byte> bytes;
    bool may_have_twin;
  };

  // `size` is at most kBlockBytes.
  Slice Take(Backend& backend, uint64_t size);

  [[nodiscard]] size_t blocks_in_use() const;

 private:
  std::vector<std::shared_ptr<StagingMemory>> blocks_;
  size_t current_ = 0;
  uint64_t taken_ = 0;  // From the current block.
};

}  // namespace kiln::impl
