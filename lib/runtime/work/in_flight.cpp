#include "runtime/work/in_flight.hpp"

#include <utility>

#include "cl/common/gate.h"
#include "core/error.hpp"
#include "core/os/system.hpp"

namespace kiln::impl {
namespace {

// The list keeps the objects reachable, so that leak checkers have nothing to report.
void KeepForEver(std::shared_ptr<const void> object) {
  struct Kept {
    std::shared_ptr<const void> object;
    Kept* earlier;
  };
  static std::atomic<Kept*> latest = nullptr;
  auto* const kept = new Kept{.object = std::move(object), .earlier = nullptr};
  kept->earlier = latest.exchange(kept);
}

}  // namespace

Gate::Gate(Backend& backend)
    : memory_(backend.AllocateInPlace(sizeof(uint32_t) * kGateCounters * kGateCounterWords)) {}

std::atomic<uint32_t>& Gate::counter(size_t index) const {
  return reinterpret_cast<std::atomic<uint32_t>*>(memory_->in_place)[index * kGateCounterWords];
}

void Gate::RequireEmpty() {
  if (!memory_) return;
  uint32_t any_inside = 0;
  for (size_t i = 0; i < kGateCounters; ++i) any_inside |= counter(i);
  if (any_inside == 0) return;
  for (size_t i = 0; i < kGateCounters; ++i) counter(i) = 0;  // The next program starts afresh.
  Fail(KILN_ERROR_DEVICE, "a kernel left out a part of its code, or ran it twice");
}

void Gate::Close() noexcept {
  if (!memory_) return;
  for (size_t i = 0; i < kGateCounters; ++i) {
    for (uint32_t inside = 0; !counter(i).compare_exchange_strong(inside, kGateClosed);
         inside = 0) {
      Nap(1e-4);
    }
  }
}

Backend& InFlight::backend() {
  if (!backend_) {
    backend_ = connect_();
    is_connected_ = true;
  }
  return *backend_;
}

std::shared_ptr<Fence> InFlight::MarkClientsWork() {
  if (hang_) return nullptr;
  RetireFinishedQuietly();
  if (submitted_.empty()) Submit();
  // A later piece's start would never come if Kiln's own work before it hung.
  return submitted_.front().start;
}

Backend& InFlight::Begin(const DeviceMemory* memory) {
  Backend& device = backend();
  if (!has_begun_) piece_.start = is_shared_ ? device.Mark() : next_start_();
  has_begun_ = true;
  Hold(memory);
  return device;
}

void InFlight::Hold(const DeviceMemory* memory) {
  if (memory == nullptr) return;
  Hold(memory->shared_from_this());
  if (!memory->loan) return;
  piece_.loans.push_back(memory->loan);
  if (!memory->loan->has_callback()) piece_.needs_gate = true;
}

const DeviceMemory* InFlight::gate() {
  if (!piece_.needs_gate) return nullptr;
  if (!gate_) gate_ = std::make_shared<Gate>(*backend_);
  return gate_->memory();
}

uint64_t InFlight::Submit() {
  piece_.end = backend().Mark();
  if (is_shared_ && !has_begun_) piece_.start = piece_.end;
  submitted_.push_back(std::exchange(piece_, {}));
  has_begun_ = false;
  return retired_ + submitted_.size();
}

void InFlight::WaitFor(uint64_t piece, const Control& control) {
  if (hang_) throw Hang(*hang_);
  // A small call and the wait after it are two pieces. Waiting for the second first wakes this
  // thread once and not twice, which saves a tenth of such a call's time.
  if (piece == retired_ + 2 && !is_shared_) WaitOrGiveUp(submitted_[1], control);
  while (retired_ < piece) WaitForOldest(control);
}

void InFlight::WaitForOldest(const Control& control) {
  WaitOrGiveUp(submitted_.front(), control);
  RetireOldest();
}

void InFlight::RetireFinished() {
  while (!submitted_.empty() && submitted_.front().end->Reached()) RetireOldest();
}

void InFlight::RetireFinishedQuietly() noexcept {
  try {
    RetireFinished();
  } catch (...) {
    KeepFailure();
  }
}

void InFlight::Drain(const std::function<bool()>& is_enough) noexcept {
  try {
    if (has_begun_) Submit();
  } catch (const Hang& hang) {
    GiveUp(hang);
  } catch (...) {
    backend_->Drain();
    piece_ = {};
    has_begun_ = false;
  }
  while (!submitted_.empty() && !(is_enough && is_enough())) {
    try {
      WaitForOldest();
    } catch (const Hang&) {
      return;
    } catch (const Failure&) {
      KeepFailure();
      LetGoOfOldest();
    } catch (...) {
      backend_->Drain();  // The wait has failed, and not the work.
      LetGoOfOldest();
    }
  }
}

void InFlight::ThrowKeptFailure() const {
  if (hang_) throw Hang(*hang_);
  if (kept_failure_) std::rethrow_exception(kept_failure_);
}

// The work may yet run, so all that it uses stays. That includes memory that the client lent.
void InFlight::GiveUp(const Hang& hang) noexcept {
  if (hang_) return;
  hang_ = hang;
  if (gate_) gate_->Close();
  if (backend_) backend_->Abandon();
  for (const Piece& piece : submitted_) piece.end->Abandon();
  has_begun_ = false;
  submitted_.push_back(std::exchange(piece_, {}));
  KeepForEver(std::make_shared<std::deque<Piece>>(std::exchange(submitted_, {})));
  for (const std::shared_ptr<const void>& object : kept_) KeepForEver(object);
  KeepForEver(gate_);
  KeepForEver(backend_);
}

std::vector<std::shared_ptr<Loan>> InFlight::TakeFinishedLoans() {
  return std::exchange(finished_loans_, {});
}

void InFlight::WaitOrGiveUp(const Piece& piece, const Control& control) {
  try {
    piece.end->Wait(patience_, control, piece.start.get());
  } catch (const Hang& hang) {
    GiveUp(hang);
    throw;
  }
}

void InFlight::RetireOldest() {
  for (const std::function<void()>& check : std::exchange(submitted_.front().checks, {})) check();
  if (gate_ && submitted_.size() == 1 && !has_begun_) gate_->RequireEmpty();
  LetGoOfOldest();
}

void InFlight::LetGoOfOldest() {
  std::ranges::move(submitted_.front().loans, std::back_inserter(finished_loans_));
  submitted_.pop_front();
  ++retired_;
}

void InFlight::KeepFailure() {
  if (!kept_failure_) kept_failure_ = std::current_exception();
}

}  // namespace kiln::impl
