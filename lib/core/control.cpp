#include "core/control.hpp"

#include <algorithm>

#include "core/abi.hpp"
#include "core/clock.hpp"
#include "core/os/system.hpp"

namespace kiln::impl {

bool Control::AnyHas(std::atomic<bool> Control::* flag) const {
  return this->*flag || std::ranges::any_of(parents_, [&](const Control* parent) {
           return parent != nullptr && parent->AnyHas(flag);
         });
}

uint32_t Control::percent() const {
  uint32_t lowest = paused_ ? 0 : percent_.load();
  for (const Control* parent : parents_) {
    if (parent != nullptr && inherits_pace_) lowest = std::min(lowest, parent->percent());
  }
  return lowest;
}

void Control::ThrowIfCancelled() const {
  if (cancelled()) Fail(KILN_ERROR_CANCELLED, "cancelled");
}

void Control::Rest(double busy_seconds) const {
  const Stopwatch idle;
  ThrowIfCancelled();
  WaitUntil([&] {
    const uint32_t share = percent();
    return share != 0 && idle.seconds() >= busy_seconds * (100.0 / share - 1);
  });
}

std::unique_lock<std::mutex> Control::Lock(std::mutex& mutex) const {
  ThrowIfCancelled();
  if (!is_steered()) return std::unique_lock(mutex);
  std::unique_lock lock(mutex, std::defer_lock);
  WaitUntil([&] { return lock.try_lock(); });
  return lock;
}

void Control::WaitUntil(const std::function<bool()>& is_ready) const {
  const Stopwatch waited;
  while (!is_ready()) {
    ThrowIfCancelled();
    Nap(NapAfter(waited.seconds()));
  }
}

double NapAfter(double seconds_waited) { return std::clamp(seconds_waited / 16, 20e-6, 4e-3); }

}  // namespace kiln::impl

using kiln::impl::Guard;
using kiln::impl::Required;

kiln_status kiln_control_create(kiln_control** control) {
  return Guard([&] {
    kiln_control*& created = Required(control, "control");
    created = new kiln_control;
  });
}

void kiln_control_destroy(kiln_control* control) { delete control; }

void kiln_control_cancel(kiln_control* control) {
  if (control != nullptr) control->shared->Cancel();
}

void kiln_control_pause(kiln_control* control) {
  if (control != nullptr) control->shared->SetPaused(true);
}

void kiln_control_resume(kiln_control* control) {
  if (control != nullptr) control->shared->SetPaused(false);
}

kiln_status kiln_control_throttle(kiln_control* control, uint32_t percent) {
  return Guard([&] {
    if (percent < 1 || percent > 100) {
      kiln::impl::Fail(KILN_ERROR_INVALID_ARGUMENT, "throttle is {}%; it must be 1 to 100",
                       percent);
    }
    Required(control, "control").shared->SetThrottle(percent);
  });
}
