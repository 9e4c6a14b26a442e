#include "post/engine.hpp"

#include <algorithm>

namespace kiln::impl::post {

uint64_t Engine::max_batch() const {
  // A GPU needs several waves for a batch long enough to hide the host's checks.
  constexpr uint64_t kFewestWaves = 8;
  constexpr uint64_t kLabels = 1 << 15;
  return std::max(kFewestWaves, kLabels / plan_.wave()) * plan_.wave();
}

void Engine::RecordSpeed(uint64_t labels, double seconds) {
  // A batch that ended while the host was busy or paused seems to have taken no time.
  constexpr double kFastestGrowth = 4;
  const double measured = static_cast<double>(RoundUp(labels, plan_.wave())) / (seconds + 1e-6);
  rate_ = rate_ == 0 ? measured : std::min(measured, kFastestGrowth * rate_);
}

}  // namespace kiln::impl::post
