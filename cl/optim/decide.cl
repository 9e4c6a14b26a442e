// Between the two passes, one work-group turns the chunks' sums into the step's state, and works
// out the bias corrections. lib/optim/decision.cpp is the same, with more comments.
#pragma once

#include "known.cl"

#define LANES 256

INLINE DoubleFloat combine_complements(DoubleFloat a, DoubleFloat b) {
  const DoubleFloat both = double_multiply(a, b);
  return double_add(double_add(a, b), (DoubleFloat){-both.hi, -both.lo});
}

INLINE float bias_correction(DoubleFloat complement, ulong step) {
  DoubleFloat result = {0, 0};
  for (; step != 0; step >>= 1) {
    if (step & 1) result = combine_complements(result, complement);
    complement = combine_complements(complement, complement);
  }
  return result.hi;
}

INLINE ScaledFloat norm_of(const ClipSettings clip, uint largest, float sum) {
  if (largest > kInfinityBits) return (ScaledFloat){NAN, 0};
  const int unit = unit_exponent(largest);
  const float largest_in_units = as_float(largest) * power_of_two(-unit);
  if (largest == kInfinityBits ||
      scaled_multiply(scaled_of(largest_in_units, unit), clip.unscale).exponent > 127) {
    return (ScaledFloat){INFINITY, 0};
  }
  const float value = clip.norm == kNormL2   ? sqrt(sum)
                      : clip.norm == kNormL1 ? sum
                                             : largest_in_units;
  return scaled_multiply(scaled_of(value, unit), clip.unscale);
}

INLINE Factor factor_of(const ClipSettings clip, ScaledFloat norm) {
  ScaledFloat factor = clip.unscale;
  if (clip.clips) {
    if (!isfinite(norm.fraction)) return (Factor){1, isnan(norm.fraction) ? NAN : 0};
    if (norm.exponent < 64)
      norm = scaled_of(norm.fraction * power_of_two(norm.exponent) + 1e-6f, 0);
    const ScaledFloat ratio =
        scaled_of(clip.max_norm.fraction / norm.fraction, clip.max_norm.exponent - norm.exponent);
    if (ratio.fraction == 0 || ratio.exponent < 0) factor = scaled_multiply(factor, ratio);
  }
  const int second = max(factor.exponent, -126);
  return (Factor){power_of_two(factor.exponent - second), factor.fraction * power_of_two(second)};
}

// `settings` is a ClipSettings, followed by the groups.
KERNEL decide(__global const Partial* partials, ulong partial_count,
              __global ClipSettings* settings, uint group_count, __global StepState* state,
              CHECK_PARAMETERS) {
  GROUP_SHARED uint largests[GROUP];
  GROUP_SHARED DoubleFloat sums[LANES];
  SIGN_LAUNCH();
  if (IS_CHECK_GROUP) {
    partials = &known->partial;
    partial_count = 1;
    settings = &known->settings;
    group_count = 0;
    state = &known->decided;
  }
  const uint item = get_local_id(0);
  const ClipSettings clip = *settings;

  uint largest = 0;
  for (ulong i = item; i < partial_count; i += GROUP) largest = max(largest, partials[i].largest);
  largests[item] = largest;
  for (uint lane = item; lane < LANES; lane += GROUP) sums[lane] = (DoubleFloat){0, 0};
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint other = 0; other < GROUP; ++other) largest = max(largest, largests[other]);

  const int unit = unit_exponent(largest);
  const int power = clip.norm == kNormL2 ? 2 : 1;
  for (ulong i = item; i < partial_count; i += GROUP) {
    const Partial partial = partials[i];
    const float sum = partial.sum * power_of_two(power * (unit_exponent(partial.largest) - unit));
    sums[i % LANES] = double_add(sums[i % LANES], (DoubleFloat){sum, 0});
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item == 0) {
    DoubleFloat sum = {0, 0};
    for (uint lane = 0; lane < min((ulong)LANES, partial_count); ++lane) {
      sum = double_add(sum, sums[lane]);
    }
    const ScaledFloat norm = norm_of(clip, largest, sum.hi);
    const bool skip = clip.skips_nonfinite && !isfinite(norm.fraction);
    state->steps += !skip;
    state->skipped_steps += skip;
    state->norm = norm;
    const Factor factor = factor_of(clip, norm);
    state->factor = factor;
    state->skip = skip;
    if (IS_CHECK_GROUP && is_near(factor.second, known->state.factor.second)) SIGN_RECEIPT(1);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);

  __global Group* const groups = (__global Group*)(settings + 1);
  for (uint i = item; i < group_count; i += GROUP) {
    const ulong step = state->steps - groups[i].steps_behind;
    groups[i].step_size = groups[i].lr / bias_correction(groups[i].one_minus_beta1, step);
    groups[i].root_correction = 1 / sqrt(bias_correction(groups[i].one_minus_beta2, step));
  }
}
