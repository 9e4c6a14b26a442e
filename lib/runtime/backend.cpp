#include "runtime/backend.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <thread>

#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"

namespace kiln::impl {

double PatienceOr(double seconds) {
  const std::string setting = Environment("KILN_DEVICE_TIMEOUT");
  const std::string_view text = Trim(setting);
  if (text.empty()) return seconds;
  uint32_t chosen = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), chosen);
  if (error != std::errc() || end != text.data() + text.size()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "KILN_DEVICE_TIMEOUT is {}; it must be a whole number of seconds, or 0 for no limit",
         Quote(setting));
  }
  return chosen == 0 ? HUGE_VAL : chosen;
}

// It polls, because drivers' own waits have no time limit, and many of them spin a core.
void Fence::Wait(double patience, const Control& control, Fence* start) {
  // The time for which the process was stopped, or the machine asleep, is not the device's.
  constexpr double kLongestCounted = 0.1;
  const Stopwatch waited;
  double counted = 0;
  while (!Reached()) {
    control.ThrowIfCancelled();
    if (waited.seconds() < spin_seconds()) {
      std::this_thread::yield();  // The driver's own thread may need this core.
      continue;
    }
    if (counted >= 1 && counted >= PatienceOr(patience)) {
      throw Hang(
          fmt::format("queued work did not finish in {:.0f} s (KILN_DEVICE_TIMEOUT)", counted));
    }
    if (start != nullptr && start->Reached()) start = nullptr;
    const Stopwatch nap;
    Sleep(NapAfter(waited.seconds()));
    if (start == nullptr) counted += std::min(nap.seconds(), kLongestCounted);
  }
}

void Fence::Sleep(double seconds) { Nap(seconds); }

}  // namespace kiln::impl
