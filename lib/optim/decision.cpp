#include "optim/engine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kiln/optim.h"

namespace kiln::impl::optim {
namespace {

int ExponentOf(uint32_t magnitude_bits) { return static_cast<int>(magnitude_bits >> 23) - 127; }

DoubleFloat ExactSum(float larger, float smaller) {
  const float hi = larger + smaller;
  return {hi, smaller - (hi - larger)};
}

// Knuth's two-sum recovers the rounding error of the leading parts.
DoubleFloat operator+(DoubleFloat a, DoubleFloat b) {
  const float sum = a.hi + b.hi;
  const float from_b = sum - a.hi;
  const float error = (a.hi - (sum - from_b)) + (b.hi - from_b);
  return ExactSum(sum, error + (a.lo + b.lo));
}

DoubleFloat operator*(DoubleFloat a, DoubleFloat b) {
  const float product = a.hi * b.hi;
  return ExactSum(product, std::fma(a.hi, b.hi, -product) + (a.hi * b.lo + a.lo * b.hi));
}

// `value` is 0 or a positive normal float.
ScaledFloat Normalised(float value, int exponent) {
  if (value == 0) return {};
  const auto bits = std::bit_cast<uint32_t>(value);
  return {std::bit_cast<float>((bits & 0x007fffff) | 0x3f800000), exponent + ExponentOf(bits)};
}

ScaledFloat operator*(ScaledFloat a, ScaledFloat b) {
  return Normalised(a.fraction * b.fraction, a.exponent + b.exponent);
}

// 1 - (1 - a)(1 - b), which does not cancel when a and b are small.
DoubleFloat CombineComplements(DoubleFloat a, DoubleFloat b) {
  const DoubleFloat both = a * b;
  return a + b + DoubleFloat{-both.hi, -both.lo};
}

// 1 - beta^step, by squaring.
float BiasCorrection(DoubleFloat complement, uint64_t step) {
  DoubleFloat result;
  for (; step != 0; step >>= 1) {
    if ((step & 1) != 0) result = CombineComplements(result, complement);
    complement = CombineComplements(complement, complement);
  }
  return result.hi;
}

// Chunks are dealt to 256 lanes, so that the additions have the same order as on a GPU. A sum that
// the change of units flushes to zero is negligible.
float Sum(std::span<const Partial> partials, int unit, int power) {
  std::array<DoubleFloat, 256> lanes;
  for (size_t i = 0; i < partials.size(); ++i) {
    const int shift = power * (UnitExponent(partials[i].largest) - unit);
    DoubleFloat& lane = lanes[i % lanes.size()];
    lane = lane + DoubleFloat{partials[i].sum * PowerOfTwo(shift), 0};
  }
  DoubleFloat sum;
  for (size_t i = 0; i < std::min(lanes.size(), partials.size()); ++i) sum = sum + lanes[i];
  return sum.hi;
}

ScaledFloat NormOf(std::span<const Partial> partials, const ClipSettings& clip) {
  uint32_t largest = 0;
  for (const Partial& partial : partials) largest = std::max(largest, partial.largest);
  if (largest > kInfinityBits) return {NAN, 0};
  const int unit = UnitExponent(largest);
  float value = std::bit_cast<float>(largest) * PowerOfTwo(-unit);
  // A loss scale below 1 can make a finite gradient overflow.
  if (largest == kInfinityBits || (Normalised(value, unit) * clip.unscale).exponent > 127) {
    return {INFINITY, 0};
  }
  if (clip.norm == KILN_NORM_L2) value = std::sqrt(Sum(partials, unit, 2));
  if (clip.norm == KILN_NORM_L1) value = Sum(partials, unit, 1);
  return Normalised(value, unit) * clip.unscale;
}

// min(1, max_norm / (norm + 1e-6)) / grad_scale.
Factor FactorOf(const ClipSettings& clip, ScaledFloat norm) {
  ScaledFloat factor = clip.unscale;
  if (clip.clips != 0) {
    if (!std::isfinite(norm.fraction)) return {1, std::isnan(norm.fraction) ? NAN : 0};
    if (norm.exponent < 64)
      norm = Normalised((norm.fraction * PowerOfTwo(norm.exponent)) + 1e-6F, 0);
    const ScaledFloat ratio =
        Normalised(clip.max_norm.fraction / norm.fraction, clip.max_norm.exponent - norm.exponent);
    if (ratio.fraction == 0 || ratio.exponent < 0) factor = factor * ratio;
  }
  const int second = std::max(factor.exponent, -126);
  return {PowerOfTwo(factor.exponent - second), factor.fraction * PowerOfTwo(second)};
}

}  // namespace

float PowerOfTwo(int exponent) {
  return std::bit_cast<float>(static_cast<uint32_t>(std::clamp(exponent, -127, 127) + 127) << 23);
}

int UnitExponent(uint32_t largest) {
  const int exponent = std::clamp(ExponentOf(largest), -126, 126);
  return std::abs(exponent) <= 32 ? 0 : exponent;
}

void Correct(Group& group, uint64_t step) {
  group.step_size = group.lr / BiasCorrection(group.one_minus_beta1, step);
  group.root_correction = 1 / std::sqrt(BiasCorrection(group.one_minus_beta2, step));
}

void Decide(std::span<const Partial> partials, const ClipSettings& clip, std::span<Group> groups,
            StepState& state) {
  state.norm = NormOf(partials, clip);
  state.factor = FactorOf(clip, state.norm);
  const bool skip = clip.skips_nonfinite != 0 && !std::isfinite(state.norm.fraction);
  state.skip = skip ? 1 : 0;
  state.skipped_steps += skip ? 1 : 0;
  state.steps += skip ? 0 : 1;
  for (Group& group : groups) Correct(group, state.steps - group.steps_behind);
}

}  // namespace kiln::impl::optim
