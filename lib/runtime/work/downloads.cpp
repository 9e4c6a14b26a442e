// Queue's reads from the device, and the checks on them.
#include <algorithm>
#include <cstring>
#include <deque>

#include "core/error.hpp"
#include "runtime/context.hpp"
#include "runtime/work/queue.hpp"

namespace kiln::impl {
namespace {

bool IsFilledWith(std::span<const std::byte> bytes, std::byte value) {
  return bytes.front() == value &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

void Queue::Download(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) {
  if (memory.in_place != nullptr) {
    FinishWithLedger();
    std::memmove(bytes.data(), memory.in_place + offset, bytes.size());
    return;
  }
  Receive(memory, offset, bytes, Checks::kAll);
}

void Queue::DownloadUnchecked(const DeviceMemory& memory, uint64_t offset,
                              std::span<std::byte> bytes) {
  Receive(memory, offset, bytes, Checks::kAfterFirstBlock);
}

// Memory that the client has pinned by itself does not count, since Kiln could not keep it after a
// hang.
bool Queue::ReadsStraightInto(std::span<const std::byte> bytes) const {
  return bytes.size() >= Staging::kSmallestUncopied && staging_->HasPinned(bytes);
}

// Blocks are copied out while the next ones cross the bus.
void Queue::Receive(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes,
                    Checks checks) {
  // A further block may be needed for a second read, or for the ledger.
  constexpr size_t kMostOnTheirWay = Staging::kBusyBlocks - Staging::kBlocksInCopy - 1;
  std::deque<Arrival> arrivals;
  std::deque<Staging::InCopy> copies;
  const auto take = [&](const Arrival& first) {
    const bool is_checked = checks == Checks::kAll || first.offset != offset;
    const Staging::Slice slice = is_checked ? Confirmed(memory, first) : first.slice;
    if (!slice.block) return;
    if (copies.size() == Staging::kBlocksInCopy) {
      copies.front().copy.Finish();
      copies.pop_front();
    }
    copies.emplace_back(slice, slice.bytes, &bytes[first.offset - offset]);
  };

  const bool is_straight = ReadsStraightInto(bytes);
  // Earlier work of the client's may still use the bytes, which are marked before they are read.
  if (is_straight) WaitForAll();
  for (uint64_t done = 0; done < bytes.size(); done += Staging::kBlockBytes) {
    if (interrupter_ != nullptr) interrupter_->ThrowIfCancelled();
    if (!arrivals.empty()) arrivals.back().piece = in_flight_.Submit();
    if (arrivals.size() == kMostOnTheirWay) {
      WaitAndReport([&] { in_flight_.WaitFor(arrivals.front().piece); });
      take(arrivals.front());
      arrivals.pop_front();
    }
    const std::span part = Staging::BlockOf(bytes, done);
    const Staging::Slice slice = is_straight ? Staging::Slice{.block = nullptr, .bytes = part}
                                             : staging_->Take(in_flight_, part.size());
    slice.StartRead(in_flight_, memory, offset + done);
    arrivals.push_back({.offset = offset + done, .slice = slice});
  }
  if (checks == Checks::kAll) {
    FinishWithLedger();
  } else {
    Finish();
  }
  std::ranges::for_each(arrivals, take);
  for (Staging::InCopy& block : copies) block.copy.Finish();
}

// The ledger shows a device whose reads have stopped working. One read on its own may also give
// zeros, or leave its destination alone. Either can be right, so such a read is made again.
Staging::Slice Queue::Confirmed(const DeviceMemory& memory, const Arrival& first) {
  const bool was_zeros = IsFilledWith(first.slice.bytes, std::byte{0});
  if (!was_zeros && !IsFilledWith(first.slice.head(), Staging::kMark)) return first.slice;
  const std::byte other_mark = ~Staging::kMark;
  Staging::Slice second =
      staging_->StartRead(in_flight_, memory, first.offset, first.slice.bytes.size(), other_mark);
  FinishWithLedger();
  // Another thread's work on a shared queue may have come between the two reads.
  const bool has_changed = was_zeros && !is_shared() && !IsFilledWith(second.bytes, std::byte{0});
  if (has_changed || IsFilledWith(second.head(), other_mark)) {
    Fail(KILN_ERROR_DEVICE, "{} gives two answers for the same memory", context_.title());
  }
  return second;
}

}  // namespace kiln::impl
