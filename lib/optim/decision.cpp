#include "optim/engine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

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

// Two factors reach the denormals. Only a norm that stops a step is infinite.
float Saturated(ScaledFloat norm) {
  if (norm.exponent > 127) return std::numeric_limits<float>::max();
  return norm.fraction * PowerOfTwo(norm.exponent / 2) *
         PowerOfTwo(norm.exponent - (norm.exponent / 2));
}

float& FloatIn(const Array& array) { return *reinterpret_cast<float*>(array.memory.host); }

// A float sticks at 2^24, so the client's counts only if it is not what the last step left there.
uint64_t CountUpdate(uint64_t steps, const Array& shown) {
  if (!shown.is_present()) return steps + 1;
  const float theirs = FloatIn(shown);
  if (theirs != static_cast<float>(steps)) {
    steps = theirs >= 0 && theirs < 0x1p63F ? static_cast<uint64_t>(theirs) : 0;
  }
  FloatIn(shown) = static_cast<float>(steps + 1);
  return steps + 1;
}

}  // namespace

float PowerOfTwo(int exponent) {
  return std::bit_cast<float>(static_cast<uint32_t>(std::clamp(exponent, -127, 127) + 127) << 23);
}

int UnitExponent(uint32_t largest) {
  const int exponent = std::clamp(ExponentOf(largest), -126, 126);
  return std::abs(exponent) <= 32 ? 0 : exponent;
}

Progress ProgressAt(uint64_t steps, const Group& group) {
  return {.steps = steps,
          .step_size = group.lr / BiasCorrection(group.one_minus_beta1, steps),
          .root_correction = 1 / std::sqrt(BiasCorrection(group.one_minus_beta2, steps))};
}

void Conclude(std::span<const Partial> partials, ClipSettings clip, const Signals& signals,
              StepState& state) {
  bool skip = signals.overflowed.is_present() && FloatIn(signals.overflowed) != 0;
  if (signals.loss_scale.is_present()) {
    const float given = FloatIn(signals.loss_scale);
    const bool is_usable = given >= 0x1p-126F && given <= 0x1p126F;
    if (is_usable) clip.unscale = clip.unscale * Normalised(1 / given, 0);
    skip = skip || !is_usable;
  }
  Partial whole;
  if (signals.whole_norm.is_present()) {
    // One number is its own largest magnitude.
    whole.largest = std::bit_cast<uint32_t>(std::fabs(FloatIn(signals.whole_norm)));
    partials = {&whole, 1};
    clip.norm = KILN_NORM_INFINITY;
  }
  state.norm = NormOf(partials, clip);
  state.factor = FactorOf(clip, state.norm);
  skip = skip || (clip.skips_nonfinite != 0 && !std::isfinite(state.norm.fraction));
  state.skip = skip ? 1 : 0;
  state.skipped_steps += skip ? 1 : 0;
  state.steps += skip ? 0 : 1;
  if (signals.norm_out.is_present()) FloatIn(signals.norm_out) = Saturated(state.norm);
}

void CountUpdates(std::span<const Tensor> tensors, std::span<const Group> groups,
                  std::span<Progress> progress) {
  // Most tensors have the corrections of the one before.
  Progress latest;
  uint32_t latest_group = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    if (tensor.rests()) continue;
    const uint64_t steps = CountUpdate(progress[i].steps, tensor.step);
    if (steps != latest.steps || tensor.group != latest_group) {
      latest = ProgressAt(steps, groups[tensor.group]);
      latest_group = tensor.group;
    }
    progress[i] = latest;
  }
}

}  // namespace kiln::impl::optim
