// The Poseidon2 permutation; lib/koalabear/poseidon2.cpp is the readable version.
#pragma once

#include "field.cl"
#include "shared.h"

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

INLINE void full_round(felts* s, uint round, __constant Poseidon2Constants* constants) {
  EACH(i, 16) s[i] = cube(s[i] + constants->full_addends[round][i]);
  external_layer(s);
}

// In SP1's partial rounds, lane i becomes (sum + d[i] * s[i]) / 2^32, where d is -2 and then powers
// of two. Dividing by 2^24 in place of 2^32 makes each product one shift_down, and scales the state
// by 2^8 a round. During these rounds all lanes are signed, and may reach p + 2^22.

// The sum of s[i] + `each` for all lanes but the first, over 2^24. The sum has 36 bits, so its top
// is added up apart. It starts from 16p, which keeps it positive.
INLINE felts sum_of_others(const felts* s, felts each) {
  felts top = 16 * 127, wrapped = 16 * PRIME;
  EACH(i, 15) top += signed_shift(s[i + 1], 24);
  EACH(i, 15) wrapped += s[i + 1];
  // These sums need not wait for `each`, which comes from the cube.
  PIN(top);
  PIN(wrapped);
  top += 15 * (each >> 24);
  wrapped += 15 * each;
  return from_signed(top + shift_down(wrapped - (top << 24), 24));
}

INLINE felts unscaled(felts x, uint rounds, __constant Poseidon2Constants* constants) {
  return multiply_signed(widen(x), widen(constants->sp1_unscales[rounds]));
}

// Returns `others`, which each round updates. From here on, the first lane has its next addend.
INLINE felts begin_sp1_partial_rounds(felts* s, __constant Poseidon2Constants* constants) {
  s[0] += constants->sp1_addends[0];
  return sum_of_others(s, 0);
}

// Returns the first lane as it truly is.
INLINE felts sp1_partial_round(felts* s, felts* others, uint round,
                               __constant Poseidon2Constants* constants) {
  const wides x = widen(s[0]);
  const wides factor = widen(constants->sp1_cube_factors[round]);
  const felts first = square_times(x, signed_product(x, factor) >> 32);
  const felts sum = add(*others, first);
  const felts true_first = unscaled(*others - first, round + 1, constants);
  s[0] = from_signed(*others + constants->sp1_addends[round + 1]) - first;
  EACH(i, 15) {
    s[i + 1] = shift_down(s[i + 1], i == 14 ? 9 : 24 - i);
    PIN(s[i + 1]);
  }
  *others = sum_of_others(s, sum);
  EACH(i, 15) s[i + 1] += sum;
  return true_first;
}

INLINE void end_sp1_partial_rounds(felts* s, __constant Poseidon2Constants* constants) {
  EACH(i, 16) s[i] = unscaled(s[i], kPartialRounds, constants);
}

INLINE felts twice(felts x) { return add(x, x); }

// sum + x / 2^bits, and sum - x / 2^bits.
INLINE felts add_part(felts sum, felts x, uint bits) {
  return add(sum, from_signed(shift_down(x, bits)));
}
INLINE felts subtract_part(felts sum, felts x, uint bits) {
  return subtract(sum, from_signed(shift_down(x, bits)));
}

INLINE void plonky3_partial_round(felts* s, uint addend) {
  const felts first = cube(s[0] + addend);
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

INLINE void poseidon2(felts* s, __constant Poseidon2Constants* constants, bool is_plonky3) {
  external_layer(s);
  ROLLED for (uint round = 0; round < kFullRounds; ++round) {
    full_round(s, round, constants);
    if (round != 3) continue;
    if (is_plonky3) {
      ROLLED for (uint i = 0; i < kPartialRounds; ++i)
          plonky3_partial_round(s, constants->plonky3_addends[i]);
    } else {
      felts others = begin_sp1_partial_rounds(s, constants);
      ROLLED for (uint i = 0; i < kPartialRounds; ++i) sp1_partial_round(s, &others, i, constants);
      end_sp1_partial_rounds(s, constants);
    }
  }
}
