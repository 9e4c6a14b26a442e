// One step of a bit-parallel NFA. lib/scan/compile/tables.hpp explains its words.
#pragma once

#include "../common/macros.cl"
#include "shared.h"

typedef struct {
  __global const ulong* data;
  uint words;
} Nfa;

// The positions that take a symbol of this class.
INLINE __global const ulong* takers_of(Nfa nfa, uint symbol_class) {
  return nfa.data + (sizeof(NfaWord) / 8 + symbol_class) * nfa.words;
}

// The most words of state and jumps that one step works through.
INLINE uint cost_of_step(Nfa nfa) {
  __global const NfaWord* const words = (__global const NfaWord*)nfa.data;
  return nfa.words + (words[nfa.words - 1].jumps_end - words[0].jumps_begin) / 2;
}

INLINE void add_jumps(Nfa nfa, __global const NfaWord* word, ulong live, __global ulong* next) {
  for (uint jump = word->jumps_begin; jump < word->jumps_end; jump += 2) {
    if ((live & nfa.data[jump]) == 0) continue;
    const uint2 targets = as_uint2(nfa.data[jump + 1]);
    for (uint t = targets.x; t < targets.y; t += 2) next[nfa.data[t]] |= nfa.data[t + 1];
  }
}

enum { IS_LIVE = 1, HAS_MATCHED = 2 };

// Moves `set` over a symbol of this class. With `fresh` null, a match may start here; otherwise
// what is in `fresh` is dropped. `spare` is empty before and after.
INLINE uint advance(Nfa nfa, uint symbol_class, __global ulong* set, __global const ulong* fresh,
                    __global ulong* spare) {
  __global const NfaWord* const words = (__global const NfaWord*)nfa.data;
  __global const ulong* const takers = takers_of(nfa, symbol_class);
  for (uint w = 0; w < nfa.words; ++w) {
    if (set[w] & words[w].jumps) add_jumps(nfa, words + w, set[w], spare);
  }
  ulong carry = 0, live = 0, matched = 0;
  for (uint w = 0; w < nfa.words; ++w) {
    const ulong shifted = set[w] & words[w].shifts;
    ulong next = spare[w] | (set[w] & words[w].loops) | shifted << 1 | carry;
    next = (fresh ? next & ~fresh[w] : next | words[w].first) & takers[w];
    carry = shifted >> 63;
    spare[w] = 0;
    set[w] = next;
    live |= next;
    matched |= next & words[w].last;
  }
  return (live ? IS_LIVE : 0) | (matched ? HAS_MATCHED : 0);
}
