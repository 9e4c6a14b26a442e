#include "core/control.hpp"

#include <algorithm>

#include "core/abi.hpp"
#include "core/clock.hpp"
#include "core/os/system.hpp"

namespace kiln::impl {

bool Control::cancelled() const {
  return cancelled_ || (parent_ != nullptr && parent_->cancelled());
}

bool Control::paused() const { return paused_ || (pacer_ != nullptr && pacer_->paused()); }

uint32_t Control::percent() const {
  return pacer_ != nullptr ? pacer_->percent() : percent_.load();
}

void Control::ThrowIfCancelled() const {
  if (cancelled()) Fail(KILN_ERROR_CANCELLED, "cancelled");
}

void Control::Rest(double busy_seconds) const {
  const Stopwatch idle;
  ThrowIfCancelled();
  WaitUntil([&] { return !paused() && idle.seconds() >= busy_seconds * (100.0 / percent() - 1); });
}

void Control::WaitUntil(const std::function<bool()>& ready) const {
  const Stopwatch waited;
  while (!ready()) {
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
