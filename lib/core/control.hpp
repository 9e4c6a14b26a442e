#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace kiln::impl {

// Cancellation, pausing and throttling. Only lock-free atomics, so a signal handler may steer it.
class Control {
 public:
  enum class Inherit : uint8_t { kAll, kCancellation };

  Control() = default;
  // Obeys `parent`, if any, and can also be cancelled without affecting it.
  explicit Control(const Control* parent, Inherit inherit = Inherit::kAll)
      : parent_(parent), pacer_(inherit == Inherit::kAll ? parent : nullptr) {}

  void Cancel() { cancelled_ = true; }
  void SetPaused(bool paused) { paused_ = paused; }
  void SetThrottle(uint32_t percent) { percent_ = percent; }

  [[nodiscard]] bool cancelled() const;
  [[nodiscard]] bool throttled() const { return percent() < 100; }

  void ThrowIfCancelled() const;
  // Idles as long as the throttle demands after this much work, and while paused. Throws
  // KILN_ERROR_CANCELLED.
  void Rest(double busy_seconds) const;
  // Polls. Throws KILN_ERROR_CANCELLED.
  void WaitUntil(const std::function<bool()>& ready) const;

 private:
  [[nodiscard]] bool paused() const;
  [[nodiscard]] uint32_t percent() const;

  const Control* parent_ = nullptr;
  const Control* pacer_ = nullptr;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> paused_ = false;
  std::atomic<uint32_t> percent_ = 100;
};

// Seconds until the next poll. They grow with the wait, so polling costs little time and CPU.
double NapAfter(double seconds_waited);

}  // namespace kiln::impl

struct kiln_control {
  std::shared_ptr<kiln::impl::Control> shared = std::make_shared<kiln::impl::Control>();
};

namespace kiln::impl {

// Null for a null handle.
inline std::shared_ptr<const Control> ControlOf(const kiln_control* handle) {
  return handle != nullptr ? handle->shared : nullptr;
}

}  // namespace kiln::impl
