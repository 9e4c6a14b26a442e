#include "runtime/backend.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "runtime/faults/hang.hpp"

namespace kiln::impl {

// It polls, because drivers' own waits have no time limit, and many of them spin a core.
void Fence::Wait(double patience, const Control& control, Fence* start) {
  // The time for which the process was stopped, or the machine asleep, is not the device's.
  constexpr double kLongestCounted = 0.1;
  double waited = 0;
  double counted = 0;
  while (!Reached()) {
    control.ThrowIfCancelled();
    if (counted >= 1 && counted >= PatienceOr(patience)) {
      throw Hang(
          fmt::format("queued work did not finish in {:.0f} s (KILN_DEVICE_TIMEOUT)", counted));
    }
    if (start != nullptr && start->Reached()) start = nullptr;
    const Stopwatch nap;
    Sleep(NapAfter(waited));
    const double seconds = std::min(nap.seconds(), kLongestCounted);
    waited += seconds;
    if (start == nullptr) counted += seconds;
  }
}

void Fence::Sleep(double seconds) { Nap(seconds); }

}  // namespace kiln::impl
