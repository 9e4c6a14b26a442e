#include "runtime/work/staging.hpp"

#include <algorithm>

namespace kiln::impl {
namespace {

bool IsInUse(const std::shared_ptr<StagingMemory>& block) { return block.use_count() > 1; }

}  // namespace

StagingPool::Slice StagingPool::Take(Backend& backend, uint64_t size) {
  if (blocks_.empty() || !IsInUse(blocks_[current_]) || taken_ + size > kBlockBytes) {
    const auto idle =
        static_cast<size_t>(std::ranges::find_if_not(blocks_, IsInUse) - blocks_.begin());
    if (idle == blocks_.size()) blocks_.push_back(backend.AllocateStaging(kBlockBytes));
    current_ = idle;
    taken_ = 0;
  }
  constexpr uint64_t kCacheLine = 64;
  const std::span bytes = blocks_[current_]->bytes().subspan(taken_, size);
  taken_ += RoundUp(size, kCacheLine);
  return {.block = blocks_[current_], .bytes = bytes, .may_have_twin = current_ < kBusyBlocks};
}

size_t StagingPool::blocks_in_use() const {
  return static_cast<size_t>(std::ranges::count_if(blocks_, IsInUse));
}

}  // namespace kiln::impl
