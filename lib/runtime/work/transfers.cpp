// Queue's transfers between the host's memory and the device's. The driver sees only staging
// memory, since a transfer that hangs may still run after the caller has freed its own.
#include <algorithm>
#include <cstring>
#include <deque>

#include "core/error.hpp"
#include "runtime/context.hpp"
#include "runtime/work/queue.hpp"

namespace kiln::impl {
namespace {

constexpr std::byte kMark{0xa5};
constexpr uint64_t kLargeTransfer = kMiB;

bool IsFilledWith(std::span<const std::byte> bytes, std::byte value) {
  return bytes.front() == value &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

std::span<std::byte> HeadOf(std::span<std::byte> bytes) {
  return bytes.first(std::min<size_t>(bytes.size(), 64));
}

}  // namespace

void Queue::Clear(DeviceMemory& memory, uint64_t size) {
  BeginWith(&memory).Fill(memory, 0, size, 0);
}

void Queue::Upload(DeviceMemory& memory, std::span<const std::byte> bytes, Echo echo) {
  constexpr uint64_t kMostStaged = 512 * kMiB;
  WriteStaged(memory, 0, bytes, echo, kMostStaged / StagingPool::kBlockBytes);
}

void Queue::Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                  Echo echo) {
  if (bytes.empty()) return;
  // The client's own queued work may still be producing the bytes.
  WaitForClient();
  if (memory.in_place == nullptr) {
    WriteStaged(memory, offset, bytes, echo, StagingPool::kBusyBlocks);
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
    const Arrival block = Confirmed(memory, first);
    std::ranges::copy(block.slice.bytes, &bytes[block.offset - offset]);
  };
  ReadInBlocks(memory, offset, bytes.size(), [&] { FinishWithLedger(); }, take);
}

void Queue::DownloadUnchecked(const DeviceMemory& memory, uint64_t offset,
                              std::span<std::byte> bytes) {
  // Only the first block shows by itself whether it was read.
  const auto take = [&](const Arrival& first) {
    const Arrival block = first.offset == offset ? first : Confirmed(memory, first);
    std::ranges::copy(block.slice.bytes, &bytes[block.offset - offset]);
  };
  ReadInBlocks(memory, offset, bytes.size(), [&] { Finish(); }, take);
}

void Queue::WaitForClient() {
  if (is_shared() && !has_waited_) WaitForAll();
}

StagingPool::Slice Queue::Stage(uint64_t size) {
  StagingPool::Slice slice = staging_->Take(backend(), size);
  in_flight_.Hold(slice.block);
  return slice;
}

// Block by block, so that one crosses the bus while the next is filled.
void Queue::WriteStaged(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                        Echo echo, size_t most_blocks) {
  for (uint64_t done = 0; done < bytes.size(); done += StagingPool::kBlockBytes) {
    const uint64_t size = std::min(StagingPool::kBlockBytes, bytes.size() - done);
    const bool is_large = size >= kLargeTransfer;
    Await([&] {
      if (is_large) in_flight_.RetireFinished();
      while (staging_->blocks_in_use() >= most_blocks && in_flight_.submitted() != 0) {
        in_flight_.WaitForOldest();
      }
    });
    BeginWith(&memory);
    const StagingPool::Slice slice = Stage(size);
    std::memcpy(slice.bytes.data(), bytes.data() + done, size);
    if (echo == Echo::kYes) {
      SendWithEcho(memory, offset + done, slice);
    } else {
      Send(memory, offset + done, slice);
    }
    if (is_large) Submit();
  }
}

void Queue::Send(DeviceMemory& memory, uint64_t offset, const StagingPool::Slice& slice) {
  const Provider& provider = context_.provider();
  const bool has_bus = !provider.shares_host_memory && provider.type != KILN_TYPE_CPU;
  if (has_bus && slice.bytes.size() >= kLargeTransfer && slice.may_have_twin) {
    backend().WriteAhead(memory, offset, *slice.block, slice.bytes);
  } else {
    backend().Write(memory, offset, slice.bytes);
  }
}

void Queue::SendWithEcho(DeviceMemory& memory, uint64_t offset, const StagingPool::Slice& slice) {
  constexpr uint64_t kEchoBytes = 512;
  if (slice.bytes.size() <= kEchoBytes) {
    Send(memory, offset, slice);
    ExpectEcho(memory, offset, slice.bytes);
    return;
  }
  // Only a random part comes back, and an earlier upload may have left the same bytes there. So one
  // of them is sent wrong, seen to have arrived, and then mended.
  const uint64_t skipped = receipts_.NewTicket() % (slice.bytes.size() - kEchoBytes + 1);
  const std::span part = slice.bytes.subspan(skipped, kEchoBytes);
  const std::vector right(part.begin(), part.end());
  part.front() ^= static_cast<std::byte>(receipts_.NewTicket());  // It is odd, so never 0.
  Send(memory, offset, slice);
  ExpectEcho(memory, offset + skipped, part.first(1));
  backend().Fill(memory, offset + skipped, 1, std::to_integer<uint8_t>(right.front()));
  ExpectEcho(memory, offset + skipped, right);
}

// The bytes at `offset` are copied into the ledger, as a sample.
void Queue::ExpectEcho(const DeviceMemory& memory, uint64_t offset,
                       std::span<const std::byte> expected) {
  const auto words = static_cast<uint32_t>(DivideUp(expected.size(), sizeof(uint32_t)));
  const uint64_t place = sizeof(uint32_t) * PlaceSample(words);
  BeginWith(ledger_.get()).Copy(memory, offset, *ledger_, place, expected.size());
  ExpectSample(words, [bytes = std::vector(expected.begin(), expected.end())](auto echo) {
    return std::memcmp(echo.data(), bytes.data(), bytes.size()) == 0;
  });
}

// If the device skips the read, the mark is found, and not an earlier transfer.
Queue::Arrival Queue::StartRead(const DeviceMemory& memory, uint64_t offset, uint64_t size,
                                std::byte mark) {
  Backend& device = BeginWith(&memory);
  Arrival arrival{.offset = offset, .slice = Stage(size), .mark = mark};
  std::ranges::fill(HeadOf(arrival.slice.bytes), mark);
  device.Read(memory, offset, arrival.slice.bytes);
  return arrival;
}

// One block is copied out while the next ones cross the bus.
void Queue::ReadInBlocks(const DeviceMemory& memory, uint64_t offset, uint64_t size,
                         const std::function<void()>& finish,
                         const std::function<void(const Arrival&)>& take) {
  // A further block may be needed for a second read, or for the ledger.
  constexpr size_t kMostOnTheirWay = StagingPool::kBusyBlocks - 1;
  std::deque<Arrival> arrivals;
  for (uint64_t done = 0; done < size; done += StagingPool::kBlockBytes) {
    if (!arrivals.empty()) arrivals.back().piece = in_flight_.Submit();
    if (arrivals.size() == kMostOnTheirWay) {
      Await([&] { in_flight_.WaitFor(arrivals.front().piece); });
      take(arrivals.front());
      arrivals.pop_front();
    }
    const uint64_t block_size = std::min(StagingPool::kBlockBytes, size - done);
    arrivals.push_back(StartRead(memory, offset + done, block_size, kMark));
  }
  finish();
  std::ranges::for_each(arrivals, take);
}

// The ledger shows a device whose reads have stopped working. One read on its own may also give
// zeros, or leave its destination alone. Either can be right, so such a read is made again.
Queue::Arrival Queue::Confirmed(const DeviceMemory& memory, const Arrival& first) {
  const auto is_left_alone = [](const Arrival& a) {
    return IsFilledWith(HeadOf(a.slice.bytes), a.mark);
  };
  const auto is_zeros = [](const Arrival& a) { return IsFilledWith(a.slice.bytes, std::byte{0}); };
  if (!is_left_alone(first) && !is_zeros(first)) return first;
  Arrival second = StartRead(memory, first.offset, first.slice.bytes.size(), ~kMark);
  FinishWithLedger();
  // Another thread's work on a shared queue may have come between the two reads.
  const bool has_changed = is_zeros(first) && !is_shared() && !is_zeros(second);
  if (is_left_alone(second) || has_changed) {
    Fail(KILN_ERROR_DEVICE, "{} gives two answers for the same memory", context_.title());
  }
  return second;
}

}  // namespace kiln::impl
