#include "runtime/work/staging.hpp"

#include <cstring>

namespace kiln::impl {
namespace {

bool IsInUse(const std::shared_ptr<StagingMemory>& block) { return block.use_count() > 1; }

}  // namespace

Staging::Slice Staging::Take(InFlight& work, uint64_t size) {
  Backend& backend = work.Begin();
  if (blocks_.empty() || !IsInUse(blocks_[current_]) || taken_ + size > kBlockBytes) {
    const auto idle =
        static_cast<size_t>(std::ranges::find_if_not(blocks_, IsInUse) - blocks_.begin());
    Reserve(backend, idle + 1);
    current_ = idle;
    taken_ = 0;
  }
  constexpr uint64_t kCacheLine = 64;
  const std::span bytes = blocks_[current_]->bytes().subspan(taken_, size);
  taken_ += RoundUp(size, kCacheLine);
  work.Hold(blocks_[current_]);
  return {.block = blocks_[current_], .bytes = bytes, .may_write_ahead = current_ < kBusyBlocks};
}

Staging::Slice Staging::CopyOf(InFlight& work, std::span<const std::byte> bytes) {
  Slice slice = Take(work, bytes.size());
  std::memcpy(slice.bytes.data(), bytes.data(), bytes.size());
  return slice;
}

void Staging::Write(InFlight& work, DeviceMemory& memory, std::span<const std::byte> bytes) {
  for (uint64_t done = 0; done < bytes.size(); done += kBlockBytes) {
    const Slice slice =
        CopyOf(work, bytes.subspan(done, std::min(kBlockBytes, bytes.size() - done)));
    work.Begin(&memory).Write(memory, done, slice.bytes);
  }
}

Staging::Slice Staging::StartRead(InFlight& work, const DeviceMemory& memory, uint64_t offset,
                                  uint64_t size, std::byte mark) {
  Slice slice = Take(work, size);
  std::ranges::fill(slice.head(), mark);
  work.Begin(&memory).Read(memory, offset, slice.bytes);
  return slice;
}

size_t Staging::blocks_in_use() const {
  return static_cast<size_t>(std::ranges::count_if(blocks_, IsInUse));
}

}  // namespace kiln::impl
