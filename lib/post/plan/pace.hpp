#pragma once

#include <cstdint>

namespace kiln::impl::post {

// Notices a card that works far below its tuned rate. The usual cause is scratch memory that the
// system has paged out to make room for another program, and less scratch mends that. If it does
// not help, the cause is another, and the plan gets its memory back.
class Pace {
 public:
  enum class Advice : uint8_t { kCarryOn, kShrink, kRestore };

  // With 0 it never advises anything.
  explicit Pace(double tuned_rate = 0) : tuned_rate_(tuned_rate) {}

  // Takes a stretch's labels a second. It ignores 0.
  Advice Observe(double rate);

  [[nodiscard]] double tuned_rate() const { return tuned_rate_; }

 private:
  double tuned_rate_;
  unsigned slow_stretches_ = 0;
  unsigned shrinks_ = 0;
  double rate_before_shrinking_ = 0;
  bool has_given_up_ = false;
};

}  // namespace kiln::impl::post
