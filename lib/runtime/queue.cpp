#include "runtime/queue.hpp"

#include <utility>

#include "core/error.hpp"
#include "runtime/context.hpp"
#include "runtime/hang.hpp"

namespace kiln {

Queue::~Queue() { Drain(); }

void Queue::WithLock(const std::function<void()>& work) {
  // A caller that never waits must not pile up work without bound.
  constexpr size_t kMaxInFlight = 256;
  context_.RequireUsable();
  std::vector<std::shared_ptr<Loan>> loans;  // Outlives the lock.
  const std::scoped_lock lock(mutex_);
  if (is_hung_) context_.health().RequireInService();
  if (is_shared_) backend().RequireRunning();
  has_waited_ = false;
  try {
    DrainOnFailure([&] {
      work();
      if (!has_unsubmitted_) return;
      Submit();
      RetireFinished();
      while (in_flight_.size() > kMaxInFlight) WaitForOldest();
    });
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_DEVICE) context_.health().CountFault(failure.what());
    loans.swap(finished_loans_);
    throw;
  }
  loans.swap(finished_loans_);
}

void Queue::ReturnLoans() noexcept {
  std::vector<std::shared_ptr<Loan>> loans;  // Outlives the lock.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  try {
    if (!in_flight_.empty()) backend_->RequireRunning();
  } catch (const Failure&) {
    return;  // Even a question about an event would spoil the client's capture.
  }
  try {
    while (!in_flight_.empty() && in_flight_.front().fence->Reached()) Retire();
  } catch (...) {
    unreported_ = std::current_exception();
  }
  loans.swap(finished_loans_);
}

void Queue::DrainOnFailure(const std::function<void()>& work) {
  try {
    work();
  } catch (const Hang& hang) {
    GiveUp(hang);
    throw;
  } catch (...) {
    Drain();
    ++failures_;
    if (is_hung_) std::rethrow_exception(unreported_);
    throw;
  }
}

Backend& Queue::backend() {
  if (!backend_)
    backend_ = beside_ != nullptr ? beside_->WithAnotherQueue() : context_.ConnectQueue();
  is_connected_ = true;
  return *backend_;
}

std::shared_ptr<DeviceMemory> Queue::AllocateZeroed(uint64_t size) {
  RetireFinished();
  std::shared_ptr<DeviceMemory> memory = backend().AllocateZeroed(size);
  Hold(memory.get());
  has_unsubmitted_ = true;
  // Memory that has an address exists. Any other may turn out to be missing when it is zeroed.
  if (!memory->start.is_absolute()) {
    Submit();
    while (!in_flight_.empty()) WaitForOldest();
  }
  return memory;
}

Program& Queue::Load(const ProgramSpec& spec) {
  std::unique_ptr<Program>& program = programs_[{spec.source.data(), spec.options}];
  if (!program) program = backend().Load(spec);
  return *program;
}

void Queue::Launch(Program& program, const std::string& kernel, Grid grid,
                   std::span<const Argument> arguments,
                   std::span<const DeviceMemory* const> addressed) {
  for (const Argument& argument : arguments) {
    if (const auto* memory = std::get_if<const DeviceMemory*>(&argument)) Hold(*memory);
  }
  for (const DeviceMemory* memory : addressed) Hold(memory);
  program.Launch(kernel, grid, arguments, addressed);
  has_unsubmitted_ = true;
}

void Queue::LaunchSigned(Program& program, const std::string& kernel, Grid grid,
                         std::initializer_list<Argument> arguments, uint32_t signatures,
                         std::span<const DeviceMemory* const> addressed) {
  const uint32_t ticket = receipts_.NewTicket();
  std::vector<Argument> all;
  all.reserve(arguments.size() + 2);
  all.assign(arguments);
  all.emplace_back(&OpenLedger());
  all.emplace_back(ticket);
  Launch(program, kernel, grid, all, addressed);
  receipts_.Expect(ticket, signatures);
}

Receipts& Queue::receipts() {
  OpenLedger();
  return receipts_;
}

void Queue::Finish() {
  if (receipts_.is_pending()) {
    FinishWithLedger();
  } else if (backend_) {
    WaitForAll();
  }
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
  if (!ledger_) ledger_ = backend().Allocate(sizeof(uint32_t) * Receipts::kLedgerWords);
  if (!is_ledger_open_) {
    const uint32_t sum = receipts_.Restart();
    Upload(*ledger_, std::as_bytes(std::span(&sum, 1)));
    is_ledger_open_ = true;
  }
  return *ledger_;
}

void Queue::FinishWithLedger() {
  const DeviceMemory& ledger = OpenLedger();
  ReadThen(ledger, 0, receipts_.ClearedCopy(), [&] { WaitForAll(); });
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

void Queue::Submit() {
  std::unique_ptr<Fence> fence = backend().Mark();
  in_flight_.push_back({.fence = std::move(fence), .held = std::exchange(unsubmitted_, {})});
  has_unsubmitted_ = false;
}

void Queue::Retire() {
  for (const auto& memory : in_flight_.front().held.memory) {
    if (memory->loan) finished_loans_.push_back(memory->loan);
  }
  in_flight_.pop_front();
}

void Queue::RetireFinished() {
  Await([&] {
    while (!in_flight_.empty() && in_flight_.front().fence->Reached()) Retire();
  });
}

void Queue::WaitForOldest() {
  Await([&] { in_flight_.front().fence->Wait(patience()); });
  Retire();
}

// It submits even nothing, since the client may have queued work of its own.
void Queue::WaitForAll() {
  Submit();
  Await([&] {
    if (unreported_) std::rethrow_exception(unreported_);
    // A small call and its wait make two. Being woken once and not twice saves a tenth of its time.
    if (in_flight_.size() == 2) in_flight_.back().fence->Wait(patience());
  });
  while (!in_flight_.empty()) WaitForOldest();
  has_waited_ = true;
}

// Nothing tells how long the client's own work takes.
double Queue::patience() const { return is_shared_ ? 5 * kUsualPatience : kUsualPatience; }

void Queue::Await(const std::function<void()>& wait) {
  try {
    wait();
  } catch (const Hang&) {
    throw;
  } catch (...) {
    Drain();
    if (is_hung_) std::rethrow_exception(unreported_);
    ForgetQueuedWork();
    throw;
  }
}

void Queue::Drain() noexcept {
  if (is_hung_) return;
  try {
    if (has_unsubmitted_) Submit();
  } catch (const Hang& hang) {
    unreported_ = std::current_exception();
    GiveUp(hang);
    return;
  } catch (...) {
    backend_->Drain();
    unsubmitted_ = {};
    has_unsubmitted_ = false;
  }
  for (; !in_flight_.empty(); Retire()) {
    try {
      in_flight_.front().fence->Wait(patience());
    } catch (const Hang& hang) {
      unreported_ = std::current_exception();
      GiveUp(hang);
      return;
    } catch (const Failure&) {
      if (!unreported_) unreported_ = std::current_exception();
    } catch (...) {
      backend_->Drain();  // The wait has failed, and not the work.
    }
  }
}

// The work may yet run, so all that it uses stays. That includes memory that the client lent.
void Queue::GiveUp(const Failure& hang) {
  if (std::exchange(is_hung_, true)) return;
  context_.health().Drop(hang.what());
  if (backend_) backend_->Abandon();
  KeepForEver(backend_);
  KeepForEver(staging_);
  KeepForEver(std::make_shared<Held>(std::exchange(unsubmitted_, {})));
  KeepForEver(std::make_shared<decltype(in_flight_)>(std::exchange(in_flight_, {})));
  KeepForEver(std::make_shared<decltype(programs_)>(std::exchange(programs_, {})));
}

}  // namespace kiln
