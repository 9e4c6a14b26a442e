// Queue's transfers between the host's memory and the device's.
#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "runtime/context.hpp"
#include "runtime/queue.hpp"

namespace kiln {
namespace {

// Up to here, a second wait would cost more than a copy through staging memory.
constexpr uint64_t kSmallTransfer = 256 * kKiB;

bool IsFilledWith(std::span<const std::byte> bytes, std::byte value) {
  return bytes.front() == value &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

void Queue::Clear(DeviceMemory& memory, uint64_t size) {
  Hold(&memory);
  has_unsubmitted_ = true;
  backend().Clear(memory, size);
}

void Queue::Upload(DeviceMemory& memory, std::span<const std::byte> bytes) {
  constexpr uint64_t kMostStaged = 512 * kMiB;
  WriteStaged(memory, 0, bytes, kMostStaged / StagingPool::kBlockBytes);
}

void Queue::Write(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  // The client's own queued work may still be producing the bytes.
  WaitForClient();
  if (memory.in_place != nullptr) {
    WaitUnlessIdle();
    std::memcpy(memory.in_place + offset, bytes.data(), bytes.size());
    return;
  }
  const bool is_direct = context_.provider().shares_host_memory && context_.api() != Api::kCuda;
  if (!is_direct || bytes.size() <= kSmallTransfer) {
    WriteStaged(memory, offset, bytes, StagingPool::kBusyBlocks);
    return;
  }
  // The write runs alone. If work before or after it hung, nothing would show whether the driver
  // still needs the bytes, which the caller frees once the call has failed.
  WaitUnlessIdle();
  Hold(&memory);
  has_unsubmitted_ = true;
  backend().Write(memory, offset, bytes);
  WaitForAll();
}

// The ledger shows a device whose reads have stopped working. One read on its own may also give
// zeros, or leave its destination alone. Either can be right, so such a read is made again.
void Queue::Download(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) {
  if (memory.in_place != nullptr) {
    FinishWithLedger();
    std::memcpy(bytes.data(), memory.in_place + offset, bytes.size());
    return;
  }
  // The client's own queued work may still be using the bytes that get the mark.
  WaitForClient();
  const std::span head = bytes.first(std::min<size_t>(bytes.size(), 8));
  const auto read_leaves = [&](std::byte mark) {
    std::ranges::fill(head, mark);
    ReadThen(memory, offset, bytes, [&] { FinishWithLedger(); });
    return IsFilledWith(head, mark);
  };
  constexpr std::byte kMark{0xa5};
  const bool was_left_alone = read_leaves(kMark);
  const bool was_zeros = IsFilledWith(bytes, std::byte{0});
  if (!was_left_alone && !was_zeros) return;
  const bool is_left_alone = read_leaves(~kMark);
  // Another thread's work on a shared queue may have come between the two reads.
  const bool has_changed = was_zeros && !is_shared_ && !IsFilledWith(bytes, std::byte{0});
  if (is_left_alone || has_changed) {
    Fail(KILN_ERROR_DEVICE, "{} gives two answers for the same memory", context_.title());
  }
}

void Queue::DownloadUnchecked(const DeviceMemory& memory, uint64_t offset,
                              std::span<std::byte> bytes) {
  ReadThen(memory, offset, bytes, [&] { Finish(); });
}

void Queue::WaitForClient() {
  if (is_shared_ && !has_waited_) WaitForAll();
}

void Queue::WaitUnlessIdle() {
  if (has_unsubmitted_ || !in_flight_.empty()) WaitForAll();
}

StagingPool::Slice Queue::Stage(uint64_t size) {
  StagingPool::Slice slice = staging_->Take(backend(), size);
  unsubmitted_.staging.push_back(slice.block);
  has_unsubmitted_ = true;
  return slice;
}

// Block by block, so that one crosses the bus while the next is filled.
void Queue::WriteStaged(DeviceMemory& memory, uint64_t offset, std::span<const std::byte> bytes,
                        size_t most_blocks) {
  const Provider& provider = context_.provider();
  const bool has_bus = !provider.shares_host_memory && provider.type != KILN_TYPE_CPU;
  for (uint64_t done = 0; done < bytes.size(); done += StagingPool::kBlockBytes) {
    const uint64_t size = std::min(StagingPool::kBlockBytes, bytes.size() - done);
    const bool is_large = size >= kMiB;
    if (is_large) RetireFinished();
    while (staging_->blocks_in_use() >= most_blocks && !in_flight_.empty()) WaitForOldest();
    Hold(&memory);
    const StagingPool::Slice slice = Stage(size);
    std::memcpy(slice.bytes.data(), bytes.data() + done, size);
    if (has_bus && is_large && slice.may_have_twin) {
      backend_->WriteAhead(memory, offset + done, *slice.block, slice.bytes);
    } else {
      backend_->Write(memory, offset + done, slice.bytes);
    }
    if (is_large) Submit();
  }
}

// A read behind work that hangs must not be aimed at the caller's memory. And a read into memory
// that is not pinned blocks inside some drivers, without a time limit.
void Queue::ReadThen(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes,
                     const std::function<void()>& wait) {
  if (bytes.size() > kSmallTransfer) {
    WaitForAll();
    has_unsubmitted_ = true;
    backend().Read(memory, offset, bytes);
    wait();
    return;
  }
  const StagingPool::Slice slice = Stage(bytes.size());
  // If the device skips the read, the caller must find its marks, and not an earlier transfer.
  std::memcpy(slice.bytes.data(), bytes.data(), std::min<size_t>(bytes.size(), 64));
  backend_->Read(memory, offset, slice.bytes);
  wait();
  std::memcpy(bytes.data(), slice.bytes.data(), bytes.size());
}

}  // namespace kiln
