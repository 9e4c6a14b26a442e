#include "post/checks/twins.hpp"

#include <algorithm>

namespace kiln::post {
namespace {

constexpr uint64_t kWavesOfUsualLap = 64;
constexpr uint64_t kWavesOfLongestLap = 128;

}  // namespace

std::vector<uint64_t> Twins::Choose(uint64_t count, uint64_t lanes, uint64_t last_batch) {
  lanes_used_ = std::max(lanes_used_, lanes);
  waves_ += DivideUp(count, wave_);
  const uint64_t twins = std::min(Affordable(count, last_batch), lanes);
  const uint64_t first = lanes_covered_ < lanes && twins < lanes ? lanes_covered_ : 0;
  std::vector<uint64_t> repeated(twins);
  for (uint64_t i = 0; i < twins; ++i) repeated[i] = (first + i) % lanes;
  Cover(first, std::min(first + twins, lanes));

  // A lane would agree with itself.
  for (uint64_t i = 0; i < twins; ++i) {
    if (repeated[i] != (last_batch + i) % wave_) continue;
    if (twins == 1) {
      repeated[i] = (repeated[i] + 1) % lanes;
    } else {
      std::swap(repeated[i], repeated[(i + 1) % twins]);
    }
  }
  return repeated;
}

bool Twins::is_overdue() const { return waves_ >= kWavesOfLongestLap; }

// Lanes that the last wave leaves idle cost next to nothing. Any more need a pass of their own,
// which takes much of a wave's time however few they are, so it is only for a lap that is behind.
uint64_t Twins::Affordable(uint64_t count, uint64_t last_batch) const {
  const uint64_t most_computed = std::max(wave_, count + (count / 10)) / group_ * group_;
  const uint64_t allowed = most_computed - std::min(most_computed, count);
  const uint64_t idle = RoundUp(last_batch, wave_) - last_batch;
  const bool is_behind = lanes_covered_ * kWavesOfUsualLap < lanes_used_ * waves_;
  return is_behind ? allowed : std::min(allowed, idle);
}

void Twins::Cover(uint64_t first, uint64_t end) {
  if (first <= lanes_covered_) lanes_covered_ = std::max(lanes_covered_, end);
  if (lanes_covered_ < lanes_used_) return;
  lanes_used_ = 0;
  lanes_covered_ = 0;
  waves_ = 0;
}

}  // namespace kiln::post
