// What a work-item of `find` knows, in both shapes.
#pragma once

#include "../common/receipts.cl"
#include "text.cl"

// `results` has kPlantedResultWords for each of the batch's `launches`, and then the batch's own.
// Unless `skips` is 0, it is the index there of a word for each tile, which is set to leave it out.
#define FIND_PARAMETERS                                                                         \
  __global const uchar *haystack, ulong offset, uint size, uint first_byte,                     \
      __global const uint *bounds, uint regions, uint has_start, uint has_end,                  \
      __global const Filter *filter, __global const ulong *entries, __global const uint *slots, \
      __global const Trigger *triggers, __global const RuleHeader *headers,                     \
      __global const ushort *cells, __global const ulong *nfa_words, __global ulong *scratch,   \
      uint shares, __global uint *results, uint row_words, __global const Plant *plant,         \
      uint planted_text, uint launch, uint launches, uint skips, uint check_group

#define FIND_ARGUMENTS                                                                             \
  haystack, offset, size, first_byte, bounds, regions, has_start, has_end, filter, entries, slots, \
      triggers, headers, cells, nfa_words, scratch, shares, results, row_words, plant,             \
      planted_text, launch, launches, skips, check_group

// Steps that a work-item may walk before it gives up on the rule at hand, for that region. Walks
// could take quadratic time, and the job that takes over is linear.
#define BUDGET (4 * kTile / GROUP + 4096)
// Likewise for the rules that have spare triggers. It is about the cost of another pass.
#define PATIENCE (kTile / 4 / GROUP + 512)

#define NO_SHARE 0xffffffffu

typedef struct {
  Text text;  // With the region of the latest hit.
  uint region;
  uint size, tile_begin, tile_end;
  __global const uint* bounds;
  uint regions, has_start, has_end;

  __global const Filter* filter;
  __global const ulong* entries;
  __global const uint* slots;
  __global const Trigger* triggers;
  __global const RuleHeader* headers;
  __global const ushort* cells;
  __global const ulong* nfa_words;

  // A flag for giving up, the presence bitmap, and the bitmap of settled pairs.
  __global uint* results;
  uint row_words;

  __global ulong* scratch;
  __global uint* shares_taken;
  uint shares, share;
  uint budget, patience;
  ulong costly_rules;  // Those that used up the patience, modulo 64.
} Search;

// For this work-group's tile, or in the check group for the planted text.
INLINE void start_search(Search* s, FIND_PARAMETERS) {
  const bool checks = IS_CHECK_GROUP;
  s->text.bytes = checks ? plant->texts[planted_text] : haystack + offset;
  s->text.begin = 0;
  s->text.end = 0;
  s->text.first_checked = filter->first_checked;
  s->region = 0;
  s->size = checks ? kPlantedBytes : size;
  s->tile_begin = checks ? 0 : first_byte + get_group_id(0) * kTile;
  s->tile_end = min(s->tile_begin + kTile, s->size);
  if (!checks && skips != 0 && results[skips + s->tile_begin / kTile]) s->tile_end = s->tile_begin;
  s->bounds = checks ? plant->bounds : bounds;
  s->regions = checks ? kPlantedRegions : regions;
  s->has_start = has_start;
  s->has_end = has_end;

  s->filter = checks ? &plant->filter : filter;
  s->entries = checks ? plant->entries : entries;
  s->slots = checks ? plant->slots : slots;
  s->triggers = checks ? &plant->trigger : triggers;
  s->headers = checks ? &plant->header : headers;
  s->cells = checks ? plant->cells : cells;
  s->nfa_words = nfa_words;

  s->results = results + kPlantedResultWords * (checks ? launch : launches);
  s->row_words = checks ? 1 : row_words;

  s->scratch = scratch;
  s->shares_taken = results + kPlantedResultWords * (launch + 1) - 1;
  s->shares = checks ? 0 : shares;
  s->share = NO_SHARE;
  s->budget = BUDGET;
  s->patience = PATIENCE;
  s->costly_rules = 0;
}

// The first byte is lowest. Past the end there are zeros.
INLINE ulong eight_bytes(const Search* s, uint at) {
  if (at + 8 <= s->size) return as_ulong(vload8(0, s->text.bytes + at));
  ulong bytes = 0;
  ROLLED for (uint i = 0; at + i < s->size; ++i) bytes |= (ulong)s->text.bytes[at + i] << (8 * i);
  return bytes;
}

// For the two lowest bytes, as an offset in words.
INLINE uint entry_of(ulong bytes) {
  const uint first = bytes & 0xff, second = bytes >> 8 & 0xff;
  return (CODE_OF(first, uint) + kCodes * CODE_OF(second, uint)) * kEntryWords;
}

// Whether these words repeat one byte, in which no window can match. A bucket may still pass it,
// and then does so all along a run.
INLINE bool is_idle_run(const Search* s, uint at, uint words) {
  const ulong first = eight_bytes(s, at);
  const uint byte = first & 0xff;
  if (first != byte * (ulong)0x0101010101010101UL) return false;
  bool is_idle = (s->filter->run_bytes[byte / 64] >> byte % 64 & 1) == 0;
  ROLLED for (uint i = 1; i < words; ++i) is_idle &= eight_bytes(s, at + 8 * i) == first;
  return is_idle;
}

INLINE void enter_region(Search* s, uint region) {
  s->region = region;
  s->text.begin = s->bounds[region];
  s->text.end = s->bounds[region + 1];
}

INLINE void find_region(Search* s, int at) {
  if (at >= s->text.begin && at < s->text.end) return;
  uint region = 0;
  for (uint count = s->regions; count > 1; count -= count / 2) {
    if (s->bounds[region + count / 2] <= (uint)at) region += count / 2;
  }
  enter_region(s, region);
}

// Removes a set bit, and returns its index.
INLINE uint take_bit(ulong* bits) {
  const ulong lowest = *bits & -*bits;
  *bits &= *bits - 1;
  return 63 - (uint)clz(lowest);
}
