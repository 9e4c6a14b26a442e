#pragma once

#include <mutex>

#include "runtime/devices/lineup.hpp"

namespace kiln::impl::scan {

// Where the client leaves the choice to Kiln, this sends each scan of host memory to whichever of
// the default device and the host is likely to be done first.
//
// A start is worth its time only if enough text follows, which nobody knows. So the device is
// started once it would have saved that time on the scans so far. That loses one start at most.
class Router {
 public:
  // A context's sessions share one, since they share its device.
  explicit Router(const Context& /*device*/) {}

  // False if the client has named a provider or a variant, if there is no device, or if it has
  // failed.
  static bool HasChoice(const Lineup& lineup);

  struct Job {
    uint64_t bytes;
    double host_seconds_of_byte = 0;  // What these rules took there, if they have been timed.
  };
  // The first time that a card would win, this starts it, times its link, and chooses again.
  Context& Choose(Lineup& lineup, const Job& job, const Control& control);

 private:
  Context& Fastest(const Lineup& lineup, const Job& job);

  std::mutex mutex_;
  double missed_seconds_ = 0;          // What the device would have saved so far.
  std::atomic<double> link_rate_ = 0;  // In bytes a second. It is 0 until it has been measured.
};

}  // namespace kiln::impl::scan
