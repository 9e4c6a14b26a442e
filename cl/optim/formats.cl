// Between floats and the bits that arrays hold, for both shapes. lib/optim/compact.hpp and
// codes.cpp are the same, with more comments.
//
// The shape defines `floats` and `uints`, as scalars or vectors, VECTOR(name), which gives a
// builtin's name for them, and from_half and to_half. Bits lie at the low end of a uint.
#pragma once

#include "numbers.cl"

#define AS_FLOATS VECTOR(as_float)
#define AS_UINTS VECTOR(as_uint)

INLINE uints bits_with_one_nan(floats values) {
  return values != values ? (uints)kNanBits : AS_UINTS(values);
}

INLINE floats widened(uints bits, uint type) {
  if (type == kFloat16) return from_half(bits);
  return AS_FLOATS(type == kFloat32 ? bits : bits << 16);
}

// Rounds to nearest even.
INLINE uints narrowed(floats values, uint type) {
  if (type == kFloat32) return AS_UINTS(values);
  if (type == kFloat16) return to_half(values);
  const uints bits = bits_with_one_nan(values);
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

INLINE uint noise_of_step(ulong step) {
  const ulong spread = step * 0x9e3779b97f4a7c15UL;
  return (uint)(((spread ^ (spread >> 32)) * 0xd6e8feb86659fd93UL) >> 32);
}

// From one element to the next, the noise grows by this.
#define NOISE_STRIDE 0x9e3779b9u

// Clears the lowest `dropped` bits. `noise` has as many random ones.
INLINE uints rounded_at_random(floats values, uints noise, uint dropped) {
  return (bits_with_one_nan(values) + noise) >> dropped << dropped;
}

INLINE floats joined(uints p, uints low) {
  return AS_FLOATS((p & 0x7fff) == 0 ? p << 16 : ((p - (low >> 15)) << 16) | low);
}

INLINE uints high_half(uints bits) { return (bits + 0x8000) >> 16; }

// These convert between a moment's 8-bit code and its bfloat16.
INLINE uint scale_of(uint largest_bfloat16) { return largest_bfloat16 >> 7; }
INLINE uint floor_of(uint scale, uint codes) { return max(8 * (scale + 1), codes) - codes; }

INLINE uints m_of_code(uints code, uint scale) {
  const uints size = code & 0x7f;
  return ((code & 0x80) << 8) | (size == 0 ? size : (size + floor_of(scale, 128)) << 4);
}

INLINE uints v_of_code(uints code, uint scale) { return (code + floor_of(scale, 256)) << 4; }

INLINE uints steps_above(uints moment, uint lowest) {
  return max((moment & 0x7fff) >> 4, (uints)lowest) - lowest;
}

INLINE uints code_of_m(uints m, uint scale) {
  return ((m & 0x8000) >> 8) | steps_above(m, floor_of(scale, 128));
}

INLINE uints code_of_v(uints v, uint scale) { return steps_above(v, floor_of(scale, 256)); }
