// Queue's transfers between the host's memory and the device's, and the checks on them.
#include <algorithm>
#include <cstring>
#include <deque>

#include "core/error.hpp"
#include "runtime/context.hpp"
#include "runtime/work/queue.hpp"

namespace kiln::impl {
namespace {

constexpr uint64_t kLargeTransfer = kMiB;

bool IsFilledWith(std::span<const std::byte> bytes, std::byte value) {
  return bytes.front() == value &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

void Queue::Clear(DeviceMemory& memory, uint64_t size) {
  in_flight_.Begin(&memory).Fill(memory, 0, size, 0);
}

void Queue::Upload(DeviceMemory& memory, std::span<const std::byte> bytes) {
  constexpr uint64_t kMostStaged = 512 * kMiB;
  WriteStaged(memory, 0, bytes, Echo::kYes, kMostStaged / Staging::kBlockBytes);
}

void Queue::Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                  Echo echo) {
  if (bytes.empty()) return;
  // The client's own queued work may still be producing the bytes.
  if (is_shared() && !has_waited_) WaitForAll();
  if (memory.in_place == nullptr) {
    WriteStaged(memory, offset, bytes, echo, Staging::kBusyBlocks);
    return;
  }
  if (!in_flight_.is_idle()) WaitForAll();
  std::memmove(memory.in_place + offset, bytes.data(), bytes.size());
}

void Queue::Download(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) {
  if (memory.in_place != nullptr) {
    FinishWithLedger();
    std::memmove(bytes.data(), memory.in_place + offset, bytes.size());
    return;
  }
  const auto take = [&](const Arrival& first) {
    std::ranges::copy(Confirmed(memory, first).bytes, &bytes[first.offset - offset]);
  };
  ReadInBlocks(memory, offset, bytes.size(), [&] { FinishWithLedger(); }, take);
}

void Queue::DownloadUnchecked(const DeviceMemory& memory, uint64_t offset,
                              std::span<std::byte> bytes) {
  // Only the first block shows by itself whether it was read.
  const auto take = [&](const Arrival& first) {
    const Staging::Slice block = first.offset == offset ? first.slice : Confirmed(memory, first);
    std::ranges::copy(block.bytes, &bytes[first.offset - offset]);
  };
  ReadInBlocks(memory, offset, bytes.size(), [&] { Finish(); }, take);
}

// The bytes go block by block, so that one crosses the bus while the next is filled.
void Queue::WriteStaged(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                        Echo echo, size_t most_blocks) {
  for (uint64_t done = 0; done < bytes.size(); done += Staging::kBlockBytes) {
    const uint64_t size = std::min(Staging::kBlockBytes, bytes.size() - done);
    const bool is_large = size >= kLargeTransfer;
    WaitAndReport([&] {
      if (is_large) in_flight_.RetireFinished();
      while (staging_->blocks_in_use() >= most_blocks && in_flight_.submitted() != 0) {
        in_flight_.WaitForOldest();
      }
    });
    in_flight_.Begin(&memory);
    const Staging::Slice slice = staging_->CopyOf(in_flight_, bytes.subspan(done, size));
    if (echo == Echo::kYes) {
      SendWithEcho(memory, offset + done, slice);
    } else {
      Send(memory, offset + done, slice);
    }
    if (is_large) Submit();
  }
}

void Queue::Send(DeviceMemory& memory, uint64_t offset, const Staging::Slice& slice) {
  const Provider& provider = context_.provider();
  const bool has_bus = !provider.shares_host_memory && provider.type != KILN_TYPE_CPU;
  if (has_bus && slice.bytes.size() >= kLargeTransfer && slice.may_write_ahead) {
    backend().WriteAhead(memory, offset, *slice.block, slice.bytes);
  } else {
    backend().Write(memory, offset, slice.bytes);
  }
}

void Queue::SendWithEcho(DeviceMemory& memory, uint64_t offset, const Staging::Slice& slice) {
  constexpr uint64_t kEchoBytes = 512;
  if (slice.bytes.size() <= kEchoBytes) {
    Send(memory, offset, slice);
    ledger_.ExpectEcho(memory, offset, slice.bytes);
    return;
  }
  // Only a random part comes back, and an earlier upload may have left the same bytes there. So one
  // of them is sent wrong, seen to have arrived, and then mended.
  const uint64_t skipped = ledger_.NewTicket() % (slice.bytes.size() - kEchoBytes + 1);
  const std::span part = slice.bytes.subspan(skipped, kEchoBytes);
  const std::vector right(part.begin(), part.end());
  part.front() ^= static_cast<std::byte>(ledger_.NewTicket());  // It is odd, so never 0.
  Send(memory, offset, slice);
  ledger_.ExpectEcho(memory, offset + skipped, part.first(1));
  backend().Fill(memory, offset + skipped, 1, std::to_integer<uint8_t>(right.front()));
  ledger_.ExpectEcho(memory, offset + skipped, right);
}

// One block is copied out while the next ones cross the bus.
void Queue::ReadInBlocks(const DeviceMemory& memory, uint64_t offset, uint64_t size,
                         const std::function<void()>& finish,
                         const std::function<void(const Arrival&)>& take) {
  // A further block may be needed for a second read, or for the ledger.
  constexpr size_t kMostOnTheirWay = Staging::kBusyBlocks - 1;
  std::deque<Arrival> arrivals;
  for (uint64_t done = 0; done < size; done += Staging::kBlockBytes) {
    if (interrupter_ != nullptr) interrupter_->ThrowIfCancelled();
    if (!arrivals.empty()) arrivals.back().piece = in_flight_.Submit();
    if (arrivals.size() == kMostOnTheirWay) {
      WaitAndReport([&] { in_flight_.WaitFor(arrivals.front().piece); });
      take(arrivals.front());
      arrivals.pop_front();
    }
    const uint64_t block_size = std::min(Staging::kBlockBytes, size - done);
    arrivals.push_back(
        {.offset = offset + done,
         .slice = staging_->StartRead(in_flight_, memory, offset + done, block_size)});
  }
  finish();
  std::ranges::for_each(arrivals, take);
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
