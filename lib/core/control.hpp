#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace kiln::impl {

// Cancellation, pausing and throttling. It holds only lock-free atomics, so that a signal handler
// may steer it.
class Control {
 public:
  enum class Inherit : uint8_t { kAll, kCancellation };
  struct ForClient {};

  Control() = default;
  explicit Control(ForClient /*tag*/) : is_clients_(true) {}
  // A control obeys its parents, which may be null. Cancelling it does not affect them.
  explicit Control(const Control* parent, Inherit inherit = Inherit::kAll)
      : parents_{parent}, inherits_pace_(inherit == Inherit::kAll) {}
  Control(const Control* parent, const Control* other) : parents_{parent, other} {}

  void Cancel() { cancelled_ = true; }
  void SetPaused(bool paused) { paused_ = paused; }
  void SetThrottle(uint32_t percent) { percent_ = percent; }

  [[nodiscard]] bool cancelled() const { return AnyHas(&Control::cancelled_); }
  [[nodiscard]] bool throttled() const { return percent() < 100; }
  // Whether the client can cancel it. If not, a call need not pay for being interruptible.
  [[nodiscard]] bool is_steered() const { return AnyHas(&Control::is_clients_); }

  // These four throw KILN_ERROR_CANCELLED, also while they wait.
  void ThrowIfCancelled() const;
  // Idles for as long as the throttle demands after this much work, and while paused.
  void Rest(double busy_seconds) const;
  void WaitUntil(const std::function<bool()>& is_ready) const;
  [[nodiscard]] std::unique_lock<std::mutex> Lock(std::mutex& mutex) const;

 private:
  // Whether the flag is set in this control or in one that it obeys.
  [[nodiscard]] bool AnyHas(std::atomic<bool> Control::* flag) const;
  // The share of the time in which work may run. It is 0 during a pause.
  [[nodiscard]] uint32_t percent() const;

  std::array<const Control*, 2> parents_{};
  bool inherits_pace_ = true;
  std::atomic<bool> is_clients_ = false;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> paused_ = false;
  std::atomic<uint32_t> percent_ = 100;
};

// Seconds until the next poll. They grow with the wait, so polling costs little time and CPU.
double NapAfter(double seconds_waited);

}  // namespace kiln::impl

struct kiln_control {
  std::shared_ptr<kiln::impl::Control> shared =
      std::make_shared<kiln::impl::Control>(kiln::impl::Control::ForClient{});
};

namespace kiln::impl {

inline std::shared_ptr<const Control> ControlOf(const kiln_control* handle) {
  return handle != nullptr ? handle->shared : nullptr;
}

}  // namespace kiln::impl
