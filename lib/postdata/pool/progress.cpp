#include "postdata/pool/progress.hpp"

#include <algorithm>

#include "kiln/failure.hpp"

namespace kiln::impl::postdata {

void Progress::Report(uint64_t done) {
  constexpr double kWindowSeconds = 30;
  constexpr double kShortestSpan = 0.5;
  constexpr double kShortestInterval = 0.1;
  if (listener_.options.progress == nullptr) return;
  const double now = clock_.seconds();
  // Work that is repeated after a fault does not move the count back.
  if (!samples_.empty() && done <= samples_.back().done) return;
  const bool ended = done_before_ + done == total_;
  if (!samples_.empty() && now - samples_.back().seconds < kShortestInterval && !ended) return;

  // Starting the devices is no part of the rate.
  if (samples_.size() == 1 && samples_.front().done == 0) samples_.clear();
  samples_.push_back({now, done});
  while (samples_.size() > 2 && now - samples_.front().seconds > kWindowSeconds) {
    samples_.pop_front();
  }

  auto report = Sized<kiln_postdata_progress>();
  report.phase = phase_;
  report.file = file_;
  report.labels_done = done_before_ + done;
  report.labels_total = std::max(total_, report.labels_done);
  report.seconds_left = ended ? 0 : -1;
  const double span = now - samples_.front().seconds;
  if (span >= kShortestSpan) {
    report.labels_per_second = static_cast<double>(done - samples_.front().done) / span;
    report.seconds_left =
        static_cast<double>(report.labels_total - report.labels_done) / report.labels_per_second;
  } else if (ended) {
    report.labels_per_second = static_cast<double>(done) / now;
  }
  listener_.options.progress(listener_.options.user_data, &report);
}

}  // namespace kiln::impl::postdata
