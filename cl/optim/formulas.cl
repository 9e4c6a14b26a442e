// The arithmetic of both shapes. The shape defines `floats` and `uints`, as scalars or vectors, and
// VECTOR(name), which gives a builtin's name for them.
#pragma once

#include "numbers.cl"

// As integers, magnitudes order as the floats do, and a NaN is above them all.
INLINE uints magnitude_bits(floats values) { return VECTOR(as_uint)(values) & 0x7fffffff; }

// What an element adds to the norm's sum. It also keeps `largest` up to date.
INLINE floats term_of(floats values, bool squares, float scale, uints* largest) {
  const uints bits = magnitude_bits(values);
  *largest = max(*largest, bits);
  const floats scaled = VECTOR(as_float)(bits) * scale;
  return squares ? scaled * scaled : scaled;
}

// Adds up 16 terms. The order of additions is part of the result: see SumOfChunk in
// lib/optim/reference.cpp.
INLINE floats fold(floats* terms) {
  UNROLLED for (uint i = 0; i < 8; ++i) terms[i] += terms[i + 8];
  UNROLLED for (uint i = 0; i < 4; ++i) terms[i] += terms[i + 4];
  return (terms[0] + terms[2]) + (terms[1] + terms[3]);
}

INLINE uints bfloat16_bits(floats values) {
  const uints bits = VECTOR(as_uint)(values);
  const uints rounded = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  return values != values ? (uints)0x7fc0 : rounded;
}

// The functions below are PyTorch's operations in PyTorch's order, so that they round alike.
INLINE floats clipped(floats g, const Factor factor, float sign) {
  return g * factor.first * (factor.second * sign);
}

INLINE floats next_m(floats m, floats g, const Group h) {
  return h.one_minus_beta1.hi < 0.5f ? m + h.one_minus_beta1.hi * (g - m) : g - h.beta1 * (g - m);
}

INLINE floats next_v(floats v, floats g, const Group h) {
  return h.beta2 * v + h.one_minus_beta2.hi * g * g;
}

INLINE floats next_max_v(floats max_v, floats v) { return max_v > v || max_v != max_v ? max_v : v; }

INLINE floats next_p(floats p, floats m, floats v, const Group h) {
  return p * h.decay - h.step_size * (m / (sqrt(v) * h.root_correction + h.eps));
}
