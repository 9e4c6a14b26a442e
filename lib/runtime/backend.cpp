#include "runtime/backend.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "runtime/hang.hpp"

namespace kiln {

// It polls, because drivers' own waits have no time limit, and many of them spin a core.
void Fence::Wait(double patience, const Control& control) {
  // The time for which the process was stopped, or the machine asleep, is not the device's.
  constexpr double kLongestCounted = 0.1;
  for (double waited = 0; !Reached();) {
    control.ThrowIfCancelled();
    if (waited >= 1 && waited >= PatienceOr(patience)) {
      throw Hang(
          fmt::format("queued work did not finish in {:.0f} s (KILN_DEVICE_TIMEOUT)", waited));
    }
    const Stopwatch nap;
    Sleep(NapAfter(waited));
    waited += std::min(nap.seconds(), kLongestCounted);
  }
}

void Fence::Sleep(double seconds) { Nap(seconds); }

}  // namespace kiln
