// From a hit of the filter to a bit of the result, for both shapes.
#pragma once

#include "../common/receipts.cl"
#include "shared.h"

// `results` has kPlantedResultWords for each of the batch's `launches`, and then the batch's own.
#define FIND_PARAMETERS                                                                           \
  __global const uchar *haystack, ulong offset, uint size, uint first_byte,                       \
      __global const uint *bounds, uint regions, uint has_start, uint has_end,                    \
      __global const Shard *shards, uint shard, __global const Trigger *triggers,                 \
      __global const RuleHeader *headers, __global const ushort *cells, __global uint *results,   \
      uint row_words, __global const Plant *plant, uint planted_text, uint launch, uint launches, \
      uint check_group

#define FIND_ARGUMENTS                                                                     \
  haystack, offset, size, first_byte, bounds, regions, has_start, has_end, shards, shard,  \
      triggers, headers, cells, results, row_words, plant, planted_text, launch, launches, \
      check_group

// Steps that a work-item may walk before it gives up on the rule at hand, for that region. Walks
// could take quadratic time, and the NFA that takes over is linear.
#define BUDGET (4 * kTile / GROUP + 4096)

typedef struct {
  __global const uchar* text;
  uint size, tile_begin;
  __global const uint* bounds;
  uint regions, has_start, has_end;
  __global const Shard* shard;
  __global const Trigger* triggers;
  __global const RuleHeader* headers;
  __global const ushort* cells;
  // A flag for giving up, the presence bitmap, and the bitmap of settled pairs.
  __global uint* results;
  uint row_words;
  uint region, begin, end;  // Those of the latest hit.
  uint budget;
} Search;

// For this work-group's tile, or in the check group for the planted text.
INLINE void start_search(Search* s, FIND_PARAMETERS) {
  const bool checks = IS_CHECK_GROUP;
  s->text = checks ? plant->texts[planted_text] : haystack + offset;
  s->size = checks ? kPlantedBytes : size;
  s->tile_begin = checks ? 0 : first_byte + get_group_id(0) * kTile;
  s->bounds = checks ? plant->bounds : bounds;
  s->regions = checks ? kPlantedRegions : regions;
  s->has_start = has_start;
  s->has_end = has_end;
  s->shard = checks ? &plant->shard : shards + shard;
  s->triggers = checks ? &plant->trigger : triggers;
  s->headers = checks ? &plant->header : headers;
  s->cells = checks ? plant->cells : cells;
  s->results = results + kPlantedResultWords * (checks ? launch : launches);
  s->row_words = checks ? 1 : row_words;
  s->region = 0;
  s->begin = 0;
  s->end = 0;
  s->budget = BUDGET;
}

// The first byte is lowest. Past the end there are zeros.
INLINE ulong eight_bytes(const Search* s, uint at) {
  if (at + 8 <= s->size) return as_ulong(vload8(0, s->text + at));
  ulong bytes = 0;
  ROLLED for (uint i = 0; at + i < s->size; ++i) bytes |= (ulong)s->text[at + i] << (8 * i);
  return bytes;
}

INLINE void find_region(Search* s, uint at) {
  if (at >= s->begin && at < s->end) return;
  uint region = 0;
  for (uint count = s->regions; count > 1; count -= count / 2) {
    if (s->bounds[region + count / 2] <= at) region += count / 2;
  }
  s->region = region;
  s->begin = s->bounds[region];
  s->end = s->bounds[region + 1];
}

// A word that others may be adding bits to. On a processor an ordinary load is atomic, and cheaper.
INLINE uint peek(__global uint* word) {
#if defined(NATIVE_VECTORS) && !defined(PLAIN)
  return *(volatile __global uint*)word;
#else
  return atomic_or(word, 0);
#endif
}

// Over `count` bytes from `at`, and then the region's edge if it is a real one.
INLINE uint walk(Search* s, __global const RuleHeader* rule, uint state, int at, int direction,
                 uint count, bool has_edge) {
  __global const ushort* const cells = s->cells + rule->dfa;
  const uint classes = rule->classes;
  const uint most = min(count, s->budget);
  uint steps = 0;
  for (; state >= kFirstState && steps < most; ++steps, at += direction) {
    state = cells[(state - kFirstState) * classes + rule->class_of[s->text[at]]];
  }
  s->budget -= steps;
  if (state < kFirstState) return state;
  if (steps < count) return kGaveUp;
  if (has_edge) state = cells[(state - kFirstState) * classes + classes - 1];
  return state < kFirstState && has_edge ? state : kRejected;
}

// A match passes through the trigger's position at this byte if both walks from it accept.
INLINE void confirm_trigger(Search* s, __global const Trigger* trigger, uint at) {
  find_region(s, at);
  __global uint* const found = s->results + 1 + s->region * s->row_words + trigger->rule / 32;
  __global uint* const settled = found + s->regions * s->row_words;
  const uint bit = 1u << (trigger->rule % 32);
  if (peek(settled) & bit) return;

  __global const RuleHeader* const rule = s->headers + trigger->rule;
  // Backwards first: that is mostly one step, for a \b, and it rejects all but the start of a run.
  const uint backward = walk(s, rule, trigger->backward, at - 1, -1, at - s->begin, s->has_start);
  if (backward == kRejected) return;
  const uint forward = walk(s, rule, trigger->forward, at, 1, s->end - at, s->has_end);
  // Only settling a pair earns a new budget, which bounds the work.
  if (forward == kRejected && s->budget != 0) return;
  if (s->budget == 0) s->budget = BUDGET;
  atomic_or(settled, bit);
  if (forward == kAccepted && backward == kAccepted) {
    atomic_or(found, bit);
  } else {
    atomic_or(s->results, 1);
  }
}

INLINE void confirm_bucket(Search* s, uint bucket, uint at) {
  const ulong bytes = eight_bytes(s, at);
  const uint end = s->shard->first_trigger[bucket + 1];
  for (uint t = s->shard->first_trigger[bucket]; t < end; ++t) {
    if ((bytes & s->triggers[t].mask) == s->triggers[t].value)
      confirm_trigger(s, s->triggers + t, at);
  }
}

// Removes a set bit, and returns its index.
INLINE uint take_bit(ulong* bits) {
  const uint index = 63 - (uint)clz(*bits);
  *bits ^= (ulong)1 << index;
  return index;
}
