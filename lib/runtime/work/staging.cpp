#include "runtime/work/staging.hpp"

#include <cstring>

namespace kiln::impl {

Staging::Slice Staging::Take(InFlight& work, uint64_t size) {
  Backend& backend = work.Begin();
  if (blocks_.empty() || !IsHeld(blocks_[current_]) || taken_ + size > kBlockBytes) {
    const auto idle = static_cast<size_t>(std::ranges::find_if_not(blocks_, IsHeld<StagingMemory>) -
                                          blocks_.begin());
    Reserve(backend, idle + 1);
    current_ = idle;
    taken_ = 0;
  }
  constexpr uint64_t kCacheLine = 64;
  const std::span bytes = blocks_[current_]->bytes().subspan(taken_, size);
  taken_ += RoundUp(size, kCacheLine);
  work.Hold(blocks_[current_]);
  return {.block = blocks_[current_], .bytes = bytes};
}

void Staging::Write(InFlight& work, DeviceMemory& memory, std::span<const std::byte> bytes) {
  for (uint64_t done = 0; done < bytes.size(); done += kBlockBytes) {
    const std::span part = BlockOf(bytes, done);
    const Slice slice = Take(work, part.size());
    std::ranges::copy(part, slice.bytes.begin());
    work.Begin(&memory).Write(memory, done, slice.bytes);
  }
}

Staging::Slice Staging::StartRead(InFlight& work, const DeviceMemory& memory, uint64_t offset,
                                  uint64_t size, std::byte mark) {
  Slice slice = Take(work, size);
  slice.StartRead(work, memory, offset, mark);
  return slice;
}

size_t Staging::blocks_in_use() const {
  return static_cast<size_t>(std::ranges::count_if(blocks_, IsHeld<StagingMemory>));
}

std::byte* Staging::Pin(Backend& backend, uint64_t size) {
  std::unique_ptr<StagingMemory> memory = backend.AllocateStaging(size);
  std::byte* const start = memory->bytes().data();
  std::memset(start, 0, size);
  clients_[start] = std::move(memory);
  return start;
}

bool Staging::HasPinned(std::span<const std::byte> bytes) const {
  const auto after = clients_.upper_bound(bytes.data());
  if (after == clients_.begin()) return false;
  const std::span pinned = std::prev(after)->second->bytes();
  return Address::Of(bytes.data()) + bytes.size() <= Address::Of(pinned.data()) + pinned.size();
}

}  // namespace kiln::impl
