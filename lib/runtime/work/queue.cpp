#include "runtime/work/queue.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "runtime/context.hpp"

namespace kiln::impl {
namespace {

// A caller that never waits must not pile up pieces of work without bound.
constexpr size_t kMaxInFlight = 256;

// The limit is in the units of Grid::core_seconds. A card needs much more work than a processor to
// stay full, and a processor is slow at a GPU's shape.
double MostWorkOfALaunch(const Provider& provider, const Grid& grid) {
  if (provider.type != KILN_TYPE_CPU) return provider.compute_units;
  return provider.compute_units * (grid.group_size == 1 ? 0.2 : 0.02);
}

}  // namespace

// This fence looks into the client's queue only when a wait has taken a second, which few do.
class Queue::ClientsFence final : public Fence {
 public:
  ClientsFence(Queue& queue, bool is_locked) : queue_(queue), is_locked_(is_locked) {}

  bool Reached() override {
    if (!waiting_) waiting_.emplace();
    if (waiting_->seconds() < 1) return false;
    std::unique_lock lock(queue_.mutex_, std::defer_lock);
    if (!is_locked_ && !lock.try_lock()) return false;
    try {
      queue_.backend().RequireRunning();
      if (!mark_) mark_ = queue_.in_flight_.MarkClientsWork();
      return !mark_ || mark_->Reached();
    } catch (const Failure&) {
      return true;  // A queue that has failed, or is being captured, holds nothing up.
    }
  }

 private:
  Queue& queue_;
  bool is_locked_;  // Whether the thread that waits holds the queue's lock already.
  std::optional<Stopwatch> waiting_;
  std::shared_ptr<Fence> mark_;
};

Queue::Queue(const Context& context, InFlight::Connect connect)
    : context_(context),
      in_flight_(std::move(connect)),
      staging_(std::make_shared<Staging>()),
      ledger_(context.provider(), in_flight_, in_flight_.Keep(staging_)) {}

Queue::Queue(const Context& context, Queue& other)
    : context_(context),
      in_flight_([&beside = other.backend()] { return beside.WithAnotherQueue(); }),
      staging_(other.staging_),
      ledger_(context.provider(), in_flight_, in_flight_.Keep(staging_)) {
  if (other.is_shared())
    CountFrom([&other] { return std::make_shared<ClientsFence>(other, true); });
}

std::shared_ptr<Fence> Queue::ClientsWork() {
  return is_shared() ? std::make_shared<ClientsFence>(*this, false) : nullptr;
}

std::unique_lock<std::mutex> Queue::Lock(const Control& control) {
  context_.RequireUsable();
  std::unique_lock lock = control.Lock(mutex_);
  if (in_flight_.hang()) context_.health().RequireInService();
  if (is_shared()) backend().RequireRunning();
  return lock;
}

void Queue::WithLock(const std::function<void()>& work, const Control& control) {
  // The loans outlive the lock, since the client's callbacks may call Kiln.
  std::vector<std::shared_ptr<Loan>> loans;
  const std::unique_lock lock = Lock(control);
  has_waited_ = false;
  clients_bytes_.reset();
  try {
    DrainOnFailure([&] {
      work();
      if (in_flight_.has_unsubmitted()) {
        Submit();
        WaitAndReport([&] { in_flight_.RetireFinished(); });
        LimitWorkInFlight();
      }
      WaitForClientsBytes();
    });
  } catch (const Failure& failure) {
    context_.health().Count(failure);
    loans = in_flight_.TakeFinishedLoans();
    throw;
  }
  loans = in_flight_.TakeFinishedLoans();
}

void Queue::LimitWorkInFlight() {
  WaitAndReport([&] {
    while (in_flight_.submitted() > kMaxInFlight) in_flight_.WaitForOldest();
  });
}

void Queue::WaitForClientsBytes() {
  if (!clients_bytes_ || in_flight_.is_idle()) return;
  ClientsFence start(*this, true);
  clients_bytes_->Wait(kUsualPatience, Control(), is_shared() ? &start : nullptr);
}

// After a hang the memory stays, since the device may yet use it.
void Queue::Unpin(const std::byte* start) noexcept {
  const std::scoped_lock lock(mutex_);
  if (!in_flight_.hang()) staging_->Unpin(start);
}

bool Queue::MayHaveEarlierWork() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return !lock || is_shared() || is_busy();
}

void Queue::ReturnLoans() noexcept {
  std::vector<std::shared_ptr<Loan>> loans;  // Outlives the lock.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !MayPoll()) return;
  in_flight_.RetireFinishedQuietly();
  loans = in_flight_.TakeFinishedLoans();
}

void Queue::WaitForUsersOf(const std::shared_ptr<DeviceMemory>& memory) noexcept {
  if (memory.use_count() == 1) return;
  std::vector<std::shared_ptr<Loan>> loans;  // Outlives the lock.
  const std::scoped_lock lock(mutex_);
  if (!MayPoll()) return;
  in_flight_.Drain([&] { return memory.use_count() == 1; });
  DropIfHung();
  loans = in_flight_.TakeFinishedLoans();
}

// Even a question about an event would spoil a graph that the client is capturing.
bool Queue::MayPoll() {
  try {
    if (!in_flight_.is_idle()) backend().RequireRunning();
    return true;
  } catch (const Failure&) {
    return false;
  }
}

void Queue::Attempt(const std::function<void()>& work, const Control& control) {
  interrupter_ = control.is_steered() ? &control : nullptr;
  try {
    DrainOnFailure(work);
  } catch (...) {
    interrupter_ = nullptr;
    ledger_.Forget();
    // A cancellation must not hide a fault that showed while its work was drained.
    const std::exception_ptr fault = in_flight_.TakeKeptFailure();
    if (fault && control.cancelled()) std::rethrow_exception(fault);
    throw;
  }
  interrupter_ = nullptr;
}

void Queue::DrainOnFailure(const std::function<void()>& work) {
  try {
    work();
  } catch (const Hang& hang) {
    in_flight_.GiveUp(hang);
    DropIfHung();
    throw;
  } catch (...) {
    in_flight_.Drain();
    ++failures_;
    DropIfHung();
    if (in_flight_.hang()) in_flight_.ThrowKeptFailure();
    throw;
  }
}

void Queue::DropIfHung() {
  if (const std::optional<Hang>& hang = in_flight_.hang()) context_.health().Drop(hang->what());
}

std::shared_ptr<DeviceMemory> Queue::AllocateZeroed(uint64_t size) {
  WaitAndReport([&] { in_flight_.RetireFinished(); });
  std::shared_ptr<DeviceMemory> memory = in_flight_.Begin().AllocateZeroed(size);
  in_flight_.Hold(memory.get());
  // Memory that has an address exists. Any other may turn out to be missing when it is zeroed.
  if (!memory->start.is_absolute()) WaitAndReport([&] { in_flight_.WaitFor(in_flight_.Submit()); });
  return memory;
}

void Queue::ZeroAndWait(DeviceMemory& memory, uint64_t offset, uint64_t size) {
  in_flight_.Begin(&memory).Fill(memory, offset, size, 0);
  WaitAndReport([&] { in_flight_.WaitFor(in_flight_.Submit()); });
}

uint32_t Queue::Launch(Program& program, const std::string& kernel, Grid grid,
                       std::span<const Argument> arguments,
                       std::span<const DeviceMemory* const> addressed) {
  const Provider& provider = context_.provider();
  const double most_work = MostWorkOfALaunch(provider, grid);
  const auto parts = static_cast<uint64_t>(grid.core_seconds / most_work) + 1;
  const uint64_t most_groups = RoundUp(DivideUp(grid.groups, parts), provider.compute_units);
  uint32_t launches = 0;
  for (uint64_t first = 0; first < grid.groups; first += most_groups) {
    if (unsubmitted_core_seconds_ > most_work / 2) {
      Submit();
      LimitWorkInFlight();
    }
    if (interrupter_ != nullptr) interrupter_->ThrowIfCancelled();
    in_flight_.Begin();
    for (const Argument& argument : arguments) {
      if (const auto* memory = std::get_if<const DeviceMemory*>(&argument))
        in_flight_.Hold(*memory);
    }
    for (const DeviceMemory* memory : addressed) in_flight_.Hold(memory);

    const uint64_t groups = std::min(most_groups, grid.groups - first);
    std::vector all(arguments.begin(), arguments.end());
    const auto start = static_cast<uint32_t>(grid.first_group + first);
    all.insert(all.end(), {in_flight_.gate(), start, static_cast<uint32_t>(start + groups - 1)});
    program.Launch(kernel, {groups, grid.group_size}, all, addressed);
    // However little it does, a launch takes time. So a piece ends after about 256 of them.
    unsubmitted_core_seconds_ +=
        std::max(grid.core_seconds / static_cast<double>(parts), most_work / 512);
    ++launches;
  }
  return launches;
}

void Queue::LaunchSigned(Program& program, const std::string& kernel, Grid grid,
                         std::vector<Argument> arguments, uint32_t signatures,
                         std::span<const DeviceMemory* const> addressed) {
  const uint32_t ticket = ledger_.NewTicket();
  arguments.insert(arguments.end(), {&ledger_.memory(), ticket});
  const uint32_t launches = Launch(program, kernel, grid, arguments, addressed);
  ledger_.ExpectSignatures(ticket, signatures + launches);
}

void Queue::Submit() {
  const uint64_t piece = in_flight_.Submit();
  unsubmitted_core_seconds_ = 0;
  if (interrupter_ == nullptr) return;
  // No API can cancel queued work, so an interruptible call stays only one piece ahead.
  WaitAndReport([&] { in_flight_.WaitFor(piece - 1); });
  interrupter_->ThrowIfCancelled();
}

void Queue::Finish() {
  if (ledger_.is_pending()) {
    FinishWithLedger();
  } else if (is_connected()) {
    WaitForAll();
  }
}

bool Queue::is_busy() const {
  return ledger_.is_pending() || !in_flight_.is_idle() || in_flight_.has_kept_failure();
}

void Queue::FinishWithLedger() {
  ledger_.Collect();
  WaitForAll();
  context_.health().CountCleanWork();
}

// Even an empty piece is submitted, since the client may have queued work of its own.
void Queue::WaitForAll() {
  const uint64_t last = in_flight_.Submit();
  unsubmitted_core_seconds_ = 0;
  WaitAndReport([&] {
    in_flight_.ThrowKeptFailure();
    in_flight_.WaitFor(last);
  });
  has_waited_ = true;
}

void Queue::WaitAndReport(const std::function<void()>& wait) {
  try {
    wait();
  } catch (...) {
    in_flight_.Drain();
    if (in_flight_.hang()) in_flight_.ThrowKeptFailure();
    in_flight_.TakeKeptFailure();
    ledger_.Forget();
    throw;
  }
}

}  // namespace kiln::impl
