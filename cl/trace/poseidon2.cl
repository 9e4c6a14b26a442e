// The permutation, and the columns that record it; lib/trace/poseidon2.cpp is the same.
#pragma once

#include "field.cl"
#if WIDTH == 1
#include "sink_gpu.cl"
#else
#include "sink_cpu.cl"
#endif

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

// All but s[0] may exceed p by up to 2^15, before and after.
INLINE void internal_layer(felts* s) {
  // Two elements add up to less than 2^32.
  wides others = widen(s[1]);
  EACH(pair, 7) others += widen(s[2 + 2 * pair] + s[3 + 2 * pair]);
  const wides sum = others + widen(s[0]);
  s[0] = reduce(others + widen(PRIME - s[0]));
  EACH(i, 15) {
    s[i + 1] = high_halves(clear_low_half(sum + (widen(s[i + 1]) << (i == 14 ? 15 : i))));
  }
}

INLINE void poseidon2(const bool writes, const Sink sink, felts* s, __constant uint* constants) {
  if (writes) put_state(sink, 0, s);
  external_layer(s);
  ROLLED for (uint round = 0; round < 8; ++round) {
    EACH(i, 16) s[i] = cube(add(s[i], constants[16 * round + i]));
    external_layer(s);
    if (writes) put_state(sink, round == 3 ? 128 : round == 7 ? 163 : 16 * round + 16, s);
    if (round != 3) continue;
    ROLLED for (uint partial = 0; partial < 20; ++partial) {
      s[0] = cube(add(s[0], constants[128 + partial]));
      internal_layer(s);
      if (writes && partial < 19) put(sink, 144 + partial, s[0]);
    }
    EACH(i, 15) s[i + 1] = below_prime(s[i + 1]);
    if (writes) put_state(sink, 64, s);
  }
}
