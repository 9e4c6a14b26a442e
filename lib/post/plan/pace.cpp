#include "post/plan/pace.hpp"

namespace kiln::impl::post {

Pace::Advice Pace::Observe(double rate) {
  constexpr unsigned kStretchesToBeSure = 3;
  // The first may leave a part of the scratch paged out, and that part sets the pace.
  constexpr unsigned kShrinksWithoutGain = 2;
  constexpr double kClearGain = 1.25;
  if (rate == 0) return Advice::kCarryOn;
  if (2 * rate >= tuned_rate_) {
    *this = Pace(tuned_rate_);
    return Advice::kCarryOn;
  }
  ++slow_stretches_;
  if (has_given_up_ || slow_stretches_ < kStretchesToBeSure) return Advice::kCarryOn;
  slow_stretches_ = 0;
  if (shrinks_ == 0 || rate >= kClearGain * rate_before_shrinking_) {
    shrinks_ = 0;
    rate_before_shrinking_ = rate;
  }
  has_given_up_ = shrinks_ == kShrinksWithoutGain;
  ++shrinks_;
  return has_given_up_ ? Advice::kRestore : Advice::kShrink;
}

}  // namespace kiln::impl::post
