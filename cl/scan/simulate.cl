// The bit-parallel NFA, for both shapes: a work-item a job. shared.h explains jobs, and
// lib/scan/compile/nfa.hpp the words of an NFA.
#pragma once

#include "../common/macros.cl"
#include "shared.h"

typedef struct {
  __global const ulong* data;
  uint words;
} Nfa;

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
  __global const ulong* const takers = nfa.data + (sizeof(NfaWord) / 8 + symbol_class) * nfa.words;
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

// With nothing live: the next index below `limit` where eight bytes could start a match, or else
// one of the last eight.
INLINE int skip(__global const uchar* text, __global const uchar* lead, int at, int limit) {
  uint prefixes = 0;
  int end = at;
  for (; end < limit && prefixes < 0x80; ++end) prefixes = (2 * prefixes + 1) & lead[text[end]];
  return max(at, end - 8);
}

KERNEL simulate(__global const uchar* haystack, ulong offset, __global const RuleHeader* headers,
                __global const ulong* nfa_words, __global Job* jobs, uint job_count,
                __global ulong* sets, int fuel) {
  if (get_global_id(0) >= job_count) return;
  Job job = jobs[get_global_id(0)];
  __global const uchar* const text = haystack + offset;
  __global const RuleHeader* const rule = headers + job.rule;
  const Nfa nfa = {nfa_words + rule->nfa, rule->words};
  __global ulong* const old = sets + job.sets;
  __global ulong* const fresh = old + nfa.words;
  __global ulong* const spare = fresh + nfa.words;

  __global const NfaWord* const words = (__global const NfaWord*)nfa.data;
  const uint jumps = (words[nfa.words - 1].jumps_end - words[0].jumps_begin) / 2;
  const int step_cost = nfa.words + jumps;

  for (uint outcome = IS_LIVE; job.status == kRunning && fuel > 0; fuel -= step_cost) {
    if (job.at == job.stop) {
      job.status = kEnded;
      break;
    }
    if (job.at < job.handover && outcome == 0) {
      const int from = job.at;
      job.at = skip(text, rule->lead, from, min(min(job.handover, job.end), from + fuel));
      fuel -= job.at - from;
    }
    if (job.at == job.handover) {
      for (uint w = 0; w < nfa.words; ++w) {
        old[w] = fresh[w];
        fresh[w] = 0;
      }
    }
    const bool inside = job.at >= job.begin && job.at < job.end;
    const uint symbol_class = inside ? rule->class_of[text[job.at]] : rule->classes - 1;
    outcome = advance(nfa, symbol_class, fresh, 0, spare);
    if (job.at >= job.handover) {
      const uint of_old = advance(nfa, symbol_class, old, fresh, spare);
      if (!(of_old & IS_LIVE)) job.status = kEnded;
      if (!job.is_probe) outcome |= of_old;
    }
    if (outcome & HAS_MATCHED) job.status = kMatched;
    ++job.at;
  }
  jobs[get_global_id(0)].at = job.at;
  jobs[get_global_id(0)].status = job.status;
}
