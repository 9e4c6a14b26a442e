// Between the two passes, one work-group turns the chunks' sums into the step's state, and counts
// each tensor's update. lib/optim/decision.cpp is the same, with more comments.
#pragma once

#include "chunks.cl"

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

INLINE float saturated(const ScaledFloat norm) {
  if (norm.exponent > 127) return as_float((uint)kLargestFloatBits);
  return norm.fraction * power_of_two(norm.exponent / 2) *
         power_of_two(norm.exponent - norm.exponent / 2);
}

// The floats of a kiln_optim_clipping that lie on the device.
typedef struct {
  __global float *whole_norm, *loss_scale, *overflowed, *norm_out;
} Signals;

#define SIGNAL_PARAMETERS(name) __global uchar *name, ulong name##_offset
#define SIGNAL(name, known_one) \
  (IS_CHECK_GROUP ? &known->known_one : (__global float*)(name + name##_offset))

INLINE void conclude(__global const ClipSettings* settings, const Signals signals, uint largest,
                     float sum, __global StepState* state) {
  ClipSettings clip = *settings;
  const float loss_scale = *signals.loss_scale;
  const bool is_usable = loss_scale >= 0x1p-126f && loss_scale <= 0x1p126f;
  clip.unscale = scaled_multiply(clip.unscale, scaled_of(1 / (is_usable ? loss_scale : 1), 0));
  if (!clip.measured) {
    clip.norm = kNormInfinity;
    largest = as_uint(*signals.whole_norm) & 0x7fffffff;
  }
  const ScaledFloat norm = norm_of(clip, largest, sum);
  const bool skip =
      *signals.overflowed != 0 || !is_usable || (clip.skips_nonfinite && !isfinite(norm.fraction));
  state->steps += !skip;
  state->skipped_steps += skip;
  state->norm = norm;
  state->factor = factor_of(clip, norm);
  state->skip = skip;
  *signals.norm_out = saturated(norm);
}

// `shown` is the client's float for the count, or null.
INLINE ulong count_update(ulong steps, __global float* shown) {
  if (shown == 0) return steps + 1;
  const float theirs = *shown;
  if (theirs != (float)steps) steps = theirs >= 0 && theirs < 0x1p63f ? (ulong)theirs : 0;
  *shown = (float)(steps + 1);
  return steps + 1;
}

// `settings` is a ClipSettings, followed by the groups. Of a step's launches, only the first
// `concludes`, and each counts the updates of its own tensors.
KERNEL decide(TENSOR_PARAMETERS, uint concludes, __global const Partial* partials,
              ulong partial_count, __global const ClipSettings* settings, __global StepState* state,
              __global Progress* progress, SIGNAL_PARAMETERS(whole_norm),
              SIGNAL_PARAMETERS(loss_scale), SIGNAL_PARAMETERS(overflowed),
              SIGNAL_PARAMETERS(norm_out), CHECK_PARAMETERS) {
  GROUP_SHARED uint largests[GROUP];
  GROUP_SHARED DoubleFloat sums[LANES];
  SIGN_LAUNCH();
  if (IS_CHECK_GROUP) {
    tensor_count = 0;
    concludes = 1;
    partials = &known->partial;
    partial_count = 1;
    settings = &known->settings;
    state = &known->decided;
  }
  const uint item = get_local_id(0);

  uint largest = 0;
  for (ulong i = item; i < partial_count; i += GROUP) largest = max(largest, partials[i].largest);
  largests[item] = largest;
  for (uint lane = item; lane < LANES; lane += GROUP) sums[lane] = (DoubleFloat){0, 0};
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint other = 0; other < GROUP; ++other) largest = max(largest, largests[other]);

  const int unit = unit_exponent(largest);
  const int power = settings->norm == kNormL2 ? 2 : 1;
  for (ulong i = item; i < partial_count; i += GROUP) {
    const Partial partial = partials[i];
    const float sum = partial.sum * power_of_two(power * (unit_exponent(partial.largest) - unit));
    sums[i % LANES] = double_add(sums[i % LANES], (DoubleFloat){sum, 0});
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item == 0 && concludes && ENTERS_GATE()) {
    DoubleFloat sum = {0, 0};
    for (uint lane = 0; lane < min((ulong)LANES, partial_count); ++lane) {
      sum = double_add(sum, sums[lane]);
    }
    Signals signals;
    signals.whole_norm = SIGNAL(whole_norm, zero);
    signals.loss_scale = SIGNAL(loss_scale, one);
    signals.overflowed = SIGNAL(overflowed, zero);
    signals.norm_out = SIGNAL(norm_out, known_norm);
    conclude(settings, signals, largest, sum.hi, state);
    LEAVE_GATE();
    if (IS_CHECK_GROUP && is_near(state->factor.second, known->state.factor.second))
      SIGN_RECEIPT(1);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);

  if (item < tensor_count && !state->skip && ENTERS_GATE()) {
    Progress latest = {0, 0, 0};
    uint latest_group = 0;
    for (uint i = item; i < tensor_count; i += GROUP) {
      const TableRow t = table[first_tensor + i];
      __global float* const shown = t.has_step ? (__global float*)ARRAY_OF(t, kArrayStep, step) : 0;
      const ulong steps = count_update(progress[t.tensor].steps, shown);
      if (steps != latest.steps || t.group != latest_group) {
        const Group h = ((__global const Group*)(settings + 1))[t.group];
        latest.steps = steps;
        latest.step_size = h.lr / bias_correction(h.one_minus_beta1, steps);
        latest.root_correction = 1 / sqrt(bias_correction(h.one_minus_beta2, steps));
        latest_group = t.group;
      }
      progress[t.tensor] = latest;
    }
    LEAVE_GATE();
  }
}
