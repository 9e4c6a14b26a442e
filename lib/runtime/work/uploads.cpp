// Queue's writes to the device, and the checks on them.
#include <algorithm>
#include <cstring>
#include <deque>

#include "runtime/context.hpp"
#include "runtime/work/queue.hpp"

namespace kiln::impl {
namespace {

// A smaller write gains nothing from a second queue, or from being submitted at once.
constexpr uint64_t kLargeWrite = kMiB;
constexpr uint64_t kEchoBytes = 512;

// A random part of a block. It differs from an idle landing, unless all of the block is like one.
std::span<const std::byte> EchoOf(std::span<const std::byte> block, uint32_t random) {
  if (block.size() <= kEchoBytes) return block;
  const auto is_mark = [](std::byte byte) { return byte == Staging::kMark; };
  auto start = std::ranges::find_if_not(block.subspan(random % block.size()), is_mark);
  if (start == block.end()) start = std::ranges::find_if_not(block, is_mark);
  return {std::min(start, block.end() - kEchoBytes), kEchoBytes};
}

}  // namespace

void Queue::Clear(DeviceMemory& memory, uint64_t size) {
  in_flight_.Begin(&memory).Fill(memory, 0, size, 0);
}

void Queue::Copy(const DeviceMemory& from, uint64_t offset, DeviceMemory& to, uint64_t size) {
  in_flight_.Begin(&to).Copy(from, offset, to, 0, size);
  in_flight_.Hold(&from);
}

void Queue::Upload(DeviceMemory& memory, std::span<const std::byte> bytes,
                   const WriteOptions& options) {
  constexpr uint64_t kMostQueued = 512 * kMiB;
  Send({memory, 0, bytes, options, kMostQueued / Staging::kBlockBytes});
}

void Queue::Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                  const WriteOptions& options) {
  if (bytes.empty()) return;
  // The client's own queued work may still be producing the bytes.
  if (is_shared() && !has_waited_) WaitForAll();
  if (memory.in_place == nullptr) {
    Send({memory, offset, bytes, options, Staging::kBusyBlocks});
    return;
  }
  if (!in_flight_.is_idle()) WaitForAll();
  std::memmove(memory.in_place + offset, bytes.data(), bytes.size());
}

void Queue::Send(const Outgoing& write) {
  const bool may_be_pinned =
      context_.provider().has_bus() && write.bytes.size() >= Staging::kSmallestUncopied;
  if (may_be_pinned && (staging_->HasPinned(write.bytes) || backend().IsPinned(write.bytes))) {
    SendPinned(write);
  } else {
    SendStaged(write);
  }
}

void Queue::SendPinned(const Outgoing& write) {
  for (uint64_t done = 0; done < write.bytes.size(); done += Staging::kBlockBytes) {
    MakeRoom([&] { return side_.HoldsAtLeast(write.most_blocks); });
    SendBlock(write, done, Staging::BlockOf(write.bytes, done), Route::kAheadFromClient);
  }
}

// This thread hands full blocks to the driver, while the pool's threads fill the next ones.
void Queue::SendStaged(const Outgoing& write) {
  std::deque<Staging::InCopy> blocks;
  uint64_t taken = 0;
  for (uint64_t done = 0; done < write.bytes.size(); done += Staging::kBlockBytes) {
    for (; taken < write.bytes.size() && blocks.size() < Staging::kBlocksInCopy;
         taken += Staging::kBlockBytes) {
      const std::span part = Staging::BlockOf(write.bytes, taken);
      const auto is_full = [&] { return staging_->blocks_in_use() >= write.most_blocks; };
      if (part.size() >= kLargeWrite || is_full()) MakeRoom(is_full);
      const Staging::Slice slice = staging_->Take(in_flight_, part.size());
      blocks.emplace_back(slice, part, slice.bytes.data());
    }
    blocks.front().copy.Finish();
    const Staging::Slice slice = blocks.front().slice;
    blocks.pop_front();
    const bool goes_ahead = context_.provider().has_bus() && slice.bytes.size() >= kLargeWrite &&
                            !side_.HoldsAtLeast(Staging::kBusyBlocks);
    in_flight_.Hold(slice.block);
    SendBlock(write, done, slice.bytes, goes_ahead ? Route::kAhead : Route::kInTurn);
  }
}

void Queue::SendBlock(const Outgoing& write, uint64_t done, std::span<const std::byte> block,
                      Route route) {
  DeviceMemory& memory = write.memory;
  const uint64_t offset = write.offset + done;
  Backend& device = in_flight_.Begin(&memory);
  const std::span echo = EchoOf(block, ledger_.NewTicket());
  const uint64_t echo_offset = offset + static_cast<uint64_t>(echo.data() - block.data());
  // Only a part comes back, and an earlier upload may have left the same bytes there. So one of
  // them is first made wrong, and seen to be so.
  if (write.options.has_echo && echo.size() < block.size()) {
    const std::byte wrong = ~echo.front();
    device.Fill(memory, echo_offset, 1, std::to_integer<uint8_t>(wrong));
    ledger_.ExpectEcho(memory, echo_offset, {&wrong, 1});
  }
  if (route == Route::kInTurn) {
    device.Write(memory, offset, block);
  } else {
    std::unique_ptr<Fence> landed = side_.Write(in_flight_, memory, offset, block);
    if (route == Route::kAheadFromClient) clients_bytes_ = std::move(landed);
  }
  if (write.options.has_echo) ledger_.ExpectEcho(memory, echo_offset, echo);
  if (block.size() >= kLargeWrite) Submit();
  const uint64_t sent = done + block.size();
  if (write.options.meanwhile && sent < write.bytes.size()) write.options.meanwhile(sent);
}

void Queue::MakeRoom(const std::function<bool()>& is_full) {
  WaitAndReport([&] {
    in_flight_.RetireFinished();
    while (is_full() && in_flight_.submitted() != 0) in_flight_.WaitForOldest();
  });
}

}  // namespace kiln::impl
