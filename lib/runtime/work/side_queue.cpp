#include "runtime/work/side_queue.hpp"

#include <bit>

namespace kiln::impl {
namespace {

void Wipe(Backend& backend, DeviceMemory& landing, uint64_t size) {
  backend.Fill(landing, 0, size, std::to_integer<uint8_t>(Staging::kMark));
}

}  // namespace

std::unique_ptr<Fence> SideQueue::Write(InFlight& work, DeviceMemory& memory, uint64_t offset,
                                        std::span<const std::byte> bytes) {
  Backend& main = work.Begin(&memory);
  if (!side_) side_ = main.WithAnotherQueue();
  std::unique_ptr<Fence> landed;
  try {
    DeviceMemory& landing = IdleLanding(std::bit_ceil(bytes.size()));
    work.Hold(&landing);
    side_->Write(landing, 0, bytes);
    landed = side_->Mark();
    main.Follow(*landed);
    main.Copy(landing, 0, memory, offset, bytes.size());
    Wipe(main, landing, bytes.size());
  } catch (const Failure&) {
    side_->Drain();     // The main queue may not follow it, and so cannot vouch for it.
    landings_.clear();  // One may be left unwiped.
    throw;
  }
  return landed;
}

bool SideQueue::HoldsAtLeast(size_t blocks) const {
  uint64_t bytes = 0;
  for (const auto& [size, landing] : landings_) bytes += IsHeld(landing) ? size : 0;
  return bytes >= blocks * Staging::kBlockBytes;
}

DeviceMemory& SideQueue::IdleLanding(uint64_t size) {
  for (auto [landing, end] = landings_.equal_range(size); landing != end; ++landing) {
    if (!IsHeld(landing->second)) return *landing->second;
  }
  DeviceMemory& landing = *landings_.emplace(size, side_->Allocate(size))->second;
  Wipe(*side_, landing, size);
  return landing;
}

}  // namespace kiln::impl
