#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/faults/hang.hpp"
#include "runtime/work/gate.hpp"

namespace kiln::impl {

// The work that is queued on one backend, and not yet seen to be done. Every family queues through
// this, and so gets three promises:
//
// - What the work uses stays alive until the work is done, and for ever if it hangs.
// - After a hang, no kernel touches memory of the client's that the client cannot be told about.
// - Only the time of Kiln's own work counts towards a hang.
//
// Work is submitted in pieces, which are numbered from 1, and each has the time limit to itself.
// One thread at a time.
class InFlight {
 public:
  InFlight() = default;
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() { Drain(); }

  // Once, before any work.
  void Connect(std::shared_ptr<Backend> backend) { backend_ = std::move(backend); }
  // Null until then.
  [[nodiscard]] Backend* backend() const { return backend_.get(); }

  // From now on, the client may queue work of its own.
  void Share() { is_shared_ = true; }
  [[nodiscard]] bool is_shared() const { return is_shared_; }
  // Reached once the client's work that stands before all of Kiln's is done. Null if there is none.
  std::shared_ptr<Fence> MarkClientsWork();
  // For a device that the client keeps busy through another queue. `start` gives a fence for each
  // piece, or null, and the piece's time counts only from there.
  void CountFrom(std::function<std::shared_ptr<Fence>()> start) { next_start_ = std::move(start); }
  // In seconds, unless KILN_DEVICE_TIMEOUT replaces it.
  void set_patience(double seconds) { patience_ = seconds; }

  // Call it before queueing anything on the backend that it returns.
  Backend& Begin();
  // Until the piece that is being queued is done.
  void Hold(std::shared_ptr<const void> object) { piece_.objects.push_back(std::move(object)); }
  void Hold(const DeviceMemory* memory);
  // For as long as this lives.
  void Keep(std::shared_ptr<const void> object) { kept_.push_back(std::move(object)); }
  // What a kernel of this piece must pass through. Null if it need not.
  const DeviceMemory* gate();
  // `check` runs once this piece is done. What it throws is a failure of the work.
  void WhenDone(std::function<void()> check) { piece_.checks.push_back(std::move(check)); }
  // Ends the piece, and returns its number. An empty one stands for the client's work so far.
  uint64_t Submit();

  // These three throw a failure of the work, or a Hang. WaitFor also waits for the earlier pieces.
  void WaitFor(uint64_t piece, const Control& control = Control());
  void WaitForOldest(const Control& control = Control());
  void RetireFinished();
  // These two keep any failure for later. Drain waits for all of the work, or until `is_enough`.
  void Drain(const std::function<bool()>& is_enough = nullptr) noexcept;
  void RetireFinishedQuietly() noexcept;

  void ThrowKeptFailure() const;
  void ForgetKeptFailure();

  // Walks away from the work. The waits do so by themselves.
  void GiveUp(const Hang& hang) noexcept;
  [[nodiscard]] const std::optional<Hang>& hang() const { return hang_; }

  // Those that finished work has let go of. Releasing one may call the client.
  std::vector<std::shared_ptr<Loan>> TakeFinishedLoans();

  [[nodiscard]] bool has_unsubmitted() const { return has_begun_; }
  [[nodiscard]] size_t submitted() const { return submitted_.size(); }
  [[nodiscard]] bool is_idle() const { return !has_begun_ && submitted_.empty(); }
  [[nodiscard]] bool has_kept_failure() const { return kept_failure_ != nullptr; }

 private:
  struct Piece {
    std::shared_ptr<Fence> start;  // Behind the client's earlier work. Null if there can be none.
    std::shared_ptr<Fence> end;
    std::vector<std::shared_ptr<const void>> objects;
    std::vector<std::shared_ptr<Loan>> loans;
    std::vector<std::function<void()>> checks;
    bool needs_gate = false;
  };

  void Await(const Piece& piece, const Control& control);
  void RetireOldest();
  void LetGoOfOldest();
  void KeepFailure();

  std::shared_ptr<Backend> backend_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::shared_ptr<Gate> gate_;
  std::atomic<bool> is_shared_ = false;  // Any thread may read it.
  std::function<std::shared_ptr<Fence>()> next_start_ = [] { return nullptr; };
  double patience_ = kUsualPatience;

  bool has_begun_ = false;
  Piece piece_;
  std::deque<Piece> submitted_;
  uint64_t retired_ = 0;
  std::vector<std::shared_ptr<Loan>> finished_loans_;
  std::exception_ptr kept_failure_;
  std::optional<Hang> hang_;
};

}  // namespace kiln::impl
