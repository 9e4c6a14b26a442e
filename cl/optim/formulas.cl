// The arithmetic of both shapes, on the `floats` and `uints` that formats.cl describes.
#pragma once

#include "formats.cl"

// As integers, magnitudes order as the floats do, and a NaN is above them all.
INLINE uints magnitude_bits(floats values) { return AS_UINTS(values) & 0x7fffffff; }

// What an element adds to the norm's sum. It also keeps `largest` up to date.
INLINE floats term_of(floats values, bool squares, float scale, uints* largest) {
  const uints bits = magnitude_bits(values);
  *largest = max(*largest, bits);
  const floats scaled = AS_FLOATS(bits) * scale;
  return squares ? scaled * scaled : scaled;
}

// Adds up 16 terms. The order of additions is part of the result: see SumOfChunk in
// lib/optim/reference.cpp.
INLINE floats fold(floats* terms) {
  UNROLLED for (uint i = 0; i < 8; ++i) terms[i] += terms[i + 8];
  UNROLLED for (uint i = 0; i < 4; ++i) terms[i] += terms[i + 4];
  return (terms[0] + terms[2]) + (terms[1] + terms[3]);
}

INLINE floats clipped(floats g, const Factor factor, float sign) {
  return g * factor.first * (factor.second * sign);
}

// The bits of each array's elements. An 8-bit moment is here as its bfloat16.
typedef struct {
  uints g, p, companion, m, v, max_v;
} Elements;

// All else that a chunk's update depends on.
typedef struct {
  Group group;
  Progress progress;
  Factor factor;
  uint noise;  // That of the chunk's first element.
} Rule;

INLINE floats weights_of(const Elements* e, const Formats f) {
  if (f.p == kFloat32) return AS_FLOATS(e->p);
  if (f.p == kBfloat16)
    return joined(e->p, f.companion == kInt8 ? e->companion << 8 : e->companion);
  // A master counts only where nobody has written another value to p.
  const floats master = AS_FLOATS(e->companion);
  return to_half(master) == e->p ? master : from_half(e->p);
}

INLINE void put_weights(floats p, uints noise, const Formats f, Elements* e) {
  if (f.p != kBfloat16) {
    e->p = narrowed(p, f.p);
    e->companion = narrowed(p, f.companion);
  } else if (f.companion == kInt16) {
    const uints bits = bits_with_one_nan(p);
    e->p = high_half(bits);
    e->companion = bits & 0xffff;
  } else {
    const uints bits = rounded_at_random(p, noise & 0xff, 8);
    e->p = high_half(bits);
    e->companion = (bits >> 8) & 0xff;
  }
}

INLINE void put_moments(floats m, floats v, uints noise, uint type, Elements* e) {
  if (type == kFloat32) {
    e->m = AS_UINTS(m);
    e->v = AS_UINTS(v);
    return;
  }
  const uint dropped = type == kBfloat16 ? 16 : 20;
  e->m = rounded_at_random(m, noise & ((1u << dropped) - 1), dropped) >> 16;
  e->v = rounded_at_random(v, noise >> (32 - dropped), dropped) >> 16;
}

// These are PyTorch's operations in PyTorch's order, so that they round alike. `indexes` count from
// the chunk's start.
INLINE void adamw(Elements* e, uints indexes, const Formats f, const Rule rule) {
  const Group h = rule.group;
  const uints noise = rule.noise + indexes * NOISE_STRIDE;
  const uint moment_type = f.moments == kFloat32 ? kFloat32 : kBfloat16;
  const floats g = clipped(widened(e->g, f.g), rule.factor, h.sign);
  floats m = widened(e->m, moment_type);
  floats v = widened(e->v, moment_type);

  m = h.one_minus_beta1.hi < 0.5f ? m + h.one_minus_beta1.hi * (g - m) : g - h.beta1 * (g - m);
  v = h.beta2 * v + h.one_minus_beta2.hi * g * g;
  put_moments(m, v, noise, f.moments, e);
  if (f.amsgrad) {
    const floats max_v = AS_FLOATS(e->max_v);
    v = max_v > v || max_v != max_v ? max_v : v;
    e->max_v = AS_UINTS(v);
  }
  const floats ratio = m / (sqrt(v) * rule.progress.root_correction + h.eps);
  put_weights(weights_of(e, f) * h.decay - rule.progress.step_size * ratio, noise, f, e);
}
