#include "runtime/work/side_queue.hpp"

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
    DeviceMemory& landing = IdleLanding();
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

size_t SideQueue::landings_in_use() const {
  return static_cast<size_t>(std::ranges::count_if(landings_, IsHeld<DeviceMemory>));
}

DeviceMemory& SideQueue::IdleLanding() {
  const auto idle = std::ranges::find_if_not(landings_, IsHeld<DeviceMemory>);
  if (idle != landings_.end()) return **idle;
  DeviceMemory& landing = *landings_.emplace_back(side_->Allocate(Staging::kBlockBytes));
  Wipe(*side_, landing, Staging::kBlockBytes);
  return landing;
}

}  // namespace kiln::impl
