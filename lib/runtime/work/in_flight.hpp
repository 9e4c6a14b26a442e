#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/backend.hpp"

namespace kiln::impl {

// No API can cancel queued work, and a processor's kernels work on the client's memory in place. So
// their work-items pass through this gate, which the host can close. After that they return at
// once, and the client may free its memory however late the work runs.
//
// The gate is a few counters of the work-items that are inside, in memory that the host and the
// kernels share. cl/common/launch.cl is the device's side.
class Gate {
 public:
  explicit Gate(Backend& backend);

  // The counters. They are null where kernels do not work on host memory in place.
  [[nodiscard]] const DeviceMemory* memory() const { return memory_.get(); }

  // Call it when no work is queued. It fails if the counts are wrong, as a miscompiled kernel
  // leaves them, since Close would then wait for ever.
  void RequireEmpty();

  // Waits for the work-items that are inside, with no limit. Each is running, and has a bounded
  // piece of work.
  void Close() noexcept;

 private:
  [[nodiscard]] std::atomic<uint32_t>& counter(size_t index) const;

  std::shared_ptr<DeviceMemory> memory_;
};

// The work that is queued on one backend, and not yet seen to be done. Every family queues through
// this, and so gets three promises:
//
// - What the work uses stays alive until the work is done, and for ever if it hangs.
// - After a hang, no kernel touches memory of the client's that the client cannot be told about.
// - Only the time of Kiln's own work counts towards a hang.
//
// Work is submitted in pieces, which are numbered from 1, and each has the time limit to itself.
// Only one thread may use this at a time, except for is_connected and is_shared.
class InFlight {
 public:
  using Connect = std::function<std::shared_ptr<Backend>()>;

  explicit InFlight(Connect connect) : connect_(std::move(connect)) {}
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() { Drain(); }

  // Connects to the device at its first call.
  Backend& backend();
  [[nodiscard]] bool is_connected() const { return is_connected_; }

  // From now on, the client may queue work of its own.
  void Share() { is_shared_ = true; }
  [[nodiscard]] bool is_shared() const { return is_shared_; }
  // A fence behind the client's work that stands before all of Kiln's. Null after a hang.
  std::shared_ptr<Fence> MarkClientsWork();
  // For a device that the client keeps busy through another queue. `start` gives a fence for each
  // piece, or null, and the piece's time counts only from there.
  void CountFrom(std::function<std::shared_ptr<Fence>()> start) { next_start_ = std::move(start); }
  // The time limit of each piece, unless KILN_DEVICE_TIMEOUT replaces it.
  void set_patience(double seconds) { patience_ = seconds; }

  // Returns the backend, for queueing a command that uses `memory`.
  Backend& Begin(const DeviceMemory* memory = nullptr);
  // Hold keeps an object alive until the piece that is being queued is done.
  void Hold(std::shared_ptr<const void> object) { piece_.objects.push_back(std::move(object)); }
  void Hold(const DeviceMemory* memory);
  // Keep does so for as long as this lives, and for ever after a hang.
  template <typename T>
  T& Keep(std::shared_ptr<T> object) {
    kept_.push_back(object);
    return *object;
  }
  // The gate that a kernel of this piece must pass through. Null if it needs none.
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
  std::exception_ptr TakeKeptFailure() { return std::exchange(kept_failure_, nullptr); }

  // Walks away from hung work. The waits above call this by themselves.
  void GiveUp(const Hang& hang) noexcept;
  [[nodiscard]] const std::optional<Hang>& hang() const { return hang_; }

  // The loans that finished work has let go of. Destroying one may call the client.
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

  void WaitOrGiveUp(const Piece& piece, const Control& control);
  void RetireOldest();
  void LetGoOfOldest();
  void KeepFailure();

  Connect connect_;
  std::shared_ptr<Backend> backend_;
  std::atomic<bool> is_connected_ = false;
  std::vector<std::shared_ptr<const void>> kept_;
  std::shared_ptr<Gate> gate_;
  std::atomic<bool> is_shared_ = false;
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
