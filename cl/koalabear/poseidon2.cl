// The Poseidon2 permutation; lib/koalabear/poseidon2.cpp is the readable version.
//
// The round constants come less p, so that adding one gives a signed element.
#pragma once

#include "field.cl"

INLINE void external_layer(felts* s) {
  EACH(four, 4) {
    felts* const x = s + 4 * four;
    const felts left = add(x[0], x[1]), right = add(x[2], x[3]);
    const felts all = add(left, right);
    const felts with_1 = add(all, x[1]), with_3 = add(all, x[3]);
    x[3] = add(with_3, add(x[0], x[0]));
    x[1] = add(with_1, add(x[2], x[2]));
    x[0] = add(with_1, left);
    x[2] = add(with_3, right);
  }
  EACH(i, 4) {
    const felts sum = add(add(s[i], s[i + 4]), add(s[i + 8], s[i + 12]));
    EACH(four, 4) s[4 * four + i] = add(s[4 * four + i], sum);
  }
}

INLINE void full_round(felts* s, __constant uint* constants) {
  EACH(i, 16) s[i] = cube(s[i] + constants[i]);
  external_layer(s);
}

// x / 2^bits, for up to 32 bits.
INLINE felts shift_far_down(felts x, uint bits) {
  return bits <= 24 ? shift_down(x, bits) : shift_down(shift_down(x, 24), bits - 24);
}

// The sum of all but s[0], over 2^32. The sum has 36 bits, so its top is added up apart. It starts
// from 16p, which keeps it positive.
INLINE felts sum_of_others(const felts* s) {
  felts top = 16 * 127, wrapped = 16 * PRIME;
  EACH(i, 15) top += signed_shift(s[i + 1], 24);
  EACH(i, 15) wrapped += s[i + 1];
  return from_signed(shift_down(top + shift_down(wrapped - (top << 24), 24), 8));
}

// Lane i becomes (sum + d[i] * s[i]) / 2^32, and each d[i] but the first is a power of two. All
// lanes but the first stay between -p and p + 2^14, until end_sp1_partial_rounds.
INLINE void sp1_partial_round(felts* s, uint round_constant) {
  const wides x = signed_low(widen(s[0] + round_constant));
  // Dividing one factor, and not the cube, shortens the chain from one round to the next.
  const felts first = square_times(x, signed_high(clear_low_half(x)));
  const felts others = sum_of_others(s);
  const felts sum = add(others, first);
  s[0] = subtract(others, first);
  EACH(i, 15) s[i + 1] = sum + shift_far_down(s[i + 1], i == 14 ? 17 : 32 - i);
}

INLINE void end_sp1_partial_rounds(felts* s) {
  EACH(i, 15) s[i + 1] = below_prime(from_signed(s[i + 1]));
}

INLINE felts twice(felts x) { return add(x, x); }

// sum + x / 2^bits, and sum - x / 2^bits.
INLINE felts add_part(felts sum, felts x, uint bits) {
  return add(sum, from_signed(shift_down(x, bits)));
}
INLINE felts subtract_part(felts sum, felts x, uint bits) {
  return subtract(sum, from_signed(shift_down(x, bits)));
}

INLINE void plonky3_partial_round(felts* s, uint round_constant) {
  const felts first = cube(s[0] + round_constant);
  felts left = s[1], right = add(s[2], s[3]);
  EACH(i, 6) left = add(left, s[4 + i]);
  EACH(i, 6) right = add(right, s[10 + i]);
  const felts others = add(left, right);
  const felts sum = add(others, first);
  s[0] = subtract(others, first);
  s[1] = add(sum, s[1]);
  s[2] = add(sum, twice(s[2]));
  s[3] = add_part(sum, s[3], 1);
  s[4] = add(sum, add(twice(s[4]), s[4]));
  s[5] = add(sum, twice(twice(s[5])));
  s[6] = subtract_part(sum, s[6], 1);
  s[7] = subtract(sum, add(twice(s[7]), s[7]));
  s[8] = subtract(sum, twice(twice(s[8])));
  s[9] = add_part(sum, s[9], 8);
  s[10] = add_part(sum, s[10], 3);
  s[11] = add_part(sum, s[11], 24);
  s[12] = subtract_part(sum, s[12], 8);
  s[13] = subtract_part(sum, s[13], 3);
  s[14] = subtract_part(sum, s[14], 4);
  s[15] = subtract_part(sum, s[15], 24);
}

INLINE void poseidon2(felts* s, __constant uint* constants, bool is_plonky3) {
  external_layer(s);
  ROLLED for (uint round = 0; round < 8; ++round) {
    full_round(s, constants + 16 * round);
    if (round != 3) continue;
    if (is_plonky3) {
      ROLLED for (uint i = 128; i < 148; ++i) plonky3_partial_round(s, constants[i]);
    } else {
      ROLLED for (uint i = 128; i < 148; ++i) sp1_partial_round(s, constants[i]);
      end_sp1_partial_rounds(s);
    }
  }
}
