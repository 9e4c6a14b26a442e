#include "runtime/queue.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/control.hpp"
#include "core/error.hpp"
#include "core/sizes.hpp"
#include "runtime/context.hpp"

namespace kiln {
namespace {

bool IsFilledWith(std::span<const std::byte> bytes, std::byte value) {
  return bytes.front() == value &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

Queue::~Queue() { Drain(); }

void Queue::WithLock(const std::function<void()>& work) {
  context_.RequireUsable();
  const std::scoped_lock lock(mutex_);
  try {
    DrainOnFailure([&] {
      work();
      if (!has_unsubmitted_) return;
      Submit(backend_->Mark());
      WaitForRoom();
    });
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_DEVICE) context_.health().CountFault(failure.what());
    throw;
  }
}

void Queue::DrainOnFailure(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    Drain();
    ++failures_;
    throw;
  }
}

Backend& Queue::backend() {
  if (!backend_) backend_ = context_.ConnectQueue();
  is_connected_ = true;
  if (!ledger_) ledger_ = backend_->AllocateLazily(sizeof(uint32_t) * Receipts::kLedgerWords);
  return *backend_;
}

Program& Queue::Load(std::string_view source, const std::string& options) {
  std::unique_ptr<Program>& program = programs_[{source.data(), options}];
  if (!program) program = backend().Load(source, options);
  return *program;
}

void Queue::Launch(Program& program, const std::string& kernel, Grid grid,
                   std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    if (const auto* memory = std::get_if<const DeviceMemory*>(&argument)) Hold(*memory);
  }
  program.Launch(kernel, grid, arguments);
  has_unsubmitted_ = true;
}

void Queue::LaunchSigned(Program& program, const std::string& kernel, Grid grid,
                         std::initializer_list<Argument> arguments, uint32_t signatures) {
  const uint32_t ticket = receipts_.NewTicket();
  std::vector<Argument> all;
  all.reserve(arguments.size() + 2);
  all.assign(arguments);
  all.emplace_back(&OpenLedger());
  all.emplace_back(ticket);
  Launch(program, kernel, grid, all);
  receipts_.Expect(ticket, signatures);
}

Receipts& Queue::receipts() {
  OpenLedger();
  return receipts_;
}

void Queue::Upload(DeviceMemory& memory, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  Hold(&memory);
  backend().Write(memory, 0, unsubmitted_.uploads.emplace_back(bytes.begin(), bytes.end()));
  has_unsubmitted_ = true;
}

void Queue::Finish() {
  if (receipts_.is_pending()) {
    FinishWithLedger();
  } else if (backend_) {
    Submit(backend_->Mark());
    WaitForAll();
  }
}

// The ledger shows a device whose reads have stopped working. One read on its own may also give
// zeros, or leave its destination alone. Either can be right, so such a read is made again.
void Queue::Download(const DeviceMemory& memory, uint64_t offset, std::span<std::byte> bytes) {
  if (is_shared_) {
    // The client's own queued work may still be using the bytes that get the mark.
    Submit(backend().Mark());
    WaitForAll();
  }
  const std::span head = bytes.first(std::min<size_t>(bytes.size(), 8));
  const auto read_leaves = [&](std::byte mark) {
    std::ranges::fill(head, mark);
    backend().Read(memory, offset, bytes);
    FinishWithLedger();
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

void Queue::DownloadSelfChecking(const DeviceMemory& memory, std::span<std::byte> bytes) {
  Submit(backend().ReadAndMark(memory, bytes));
  WaitForAll();
  if (receipts_.is_pending()) FinishWithLedger();
}

void Queue::ReleaseFinished() {
  Await([&] {
    while (!in_flight_.empty() && in_flight_.front().fence->Reached()) in_flight_.pop_front();
  });
}

void Queue::ForgetQueuedWork() {
  unreported_ = nullptr;
  receipts_.Restart();
  is_ledger_open_ = false;
}

bool Queue::is_busy() const {
  return receipts_.is_pending() || has_unsubmitted_ || !in_flight_.empty() || unreported_;
}

void Queue::Hold(const DeviceMemory* memory) {
  if (memory != nullptr) unsubmitted_.memory.push_back(memory->shared_from_this());
}

const DeviceMemory& Queue::OpenLedger() {
  backend();
  if (!is_ledger_open_) {
    const uint32_t sum = receipts_.Restart();
    Upload(*ledger_, std::as_bytes(std::span(&sum, 1)));
    is_ledger_open_ = true;
  }
  return *ledger_;
}

void Queue::FinishWithLedger() {
  const DeviceMemory& ledger = OpenLedger();
  Submit(backend_->ReadAndMark(ledger, receipts_.ClearedCopy()));
  WaitForAll();
  if (receipts_.Settle()) {
    context_.health().CountCleanWork();
    return;
  }
  ForgetQueuedWork();
  Fail(KILN_ERROR_DEVICE,
       "{} skipped queued work, or got it wrong. Distrust whatever it has written since the last "
       "call that waited",
       context_.title());
}

void Queue::WaitForAll() {
  Await([&] {
    if (unreported_) std::rethrow_exception(unreported_);
    for (; !in_flight_.empty(); in_flight_.pop_front()) in_flight_.front().fence->Wait();
  });
}

void Queue::Submit(std::unique_ptr<Fence> fence) {
  in_flight_.push_back({.fence = std::move(fence), .held = std::exchange(unsubmitted_, {})});
  has_unsubmitted_ = false;
}

// A caller that never waits must not pile up uploads without bound.
void Queue::WaitForRoom() {
  constexpr size_t kMaxInFlight = 256;
  constexpr uint64_t kMaxBytesHeld = 512 * kMiB;
  Control().WaitUntil([&] {
    ReleaseFinished();
    uint64_t held = 0;
    for (const Submission& submission : in_flight_) {
      for (const std::vector<std::byte>& upload : submission.held.uploads) held += upload.size();
    }
    return in_flight_.size() <= kMaxInFlight && held <= kMaxBytesHeld;
  });
}

void Queue::Await(const std::function<void()>& wait) {
  try {
    wait();
  } catch (...) {
    Drain();
    ForgetQueuedWork();
    throw;
  }
}

void Queue::Drain() noexcept {
  if (backend_) backend_->Drain();
  try {
    for (const Submission& submission : in_flight_) submission.fence->Reached();
  } catch (...) {
    unreported_ = std::current_exception();
  }
  in_flight_.clear();
  unsubmitted_ = {};
  has_unsubmitted_ = false;
}

}  // namespace kiln
