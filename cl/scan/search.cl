// What a work-item of `find` knows, in both shapes.
#pragma once

#include "../common/receipts.cl"
#include "text.cl"

// `results` has the LaunchResults of the batch's `launches`, and then the batch's own. The tiles'
// rounds are there from the index `rounds` on.
#define FIND_PARAMETERS                                                                          \
  __global const uchar *haystack, ulong offset, uint size, uint first_byte,                      \
      __global const uint *bounds, uint regions, uint has_start, uint has_end,                   \
      __global const Filter *filter, __global const ulong *entries, __global const uint *slots,  \
      __global const Trigger *triggers, __global const RuleHeader *headers,                      \
      __global const ushort *cells, __global const ulong *nfa_words, __global ulong *scratch,    \
      uint shares, __global uint *results, uint row_words, __global const KnownRegions *known,   \
      uint known_text, uint launch, uint launches, uint rounds, uint this_round, uint most_work, \
      uint check_group, LAUNCH_PARAMETERS

#define FIND_ARGUMENTS                                                                             \
  haystack, offset, size, first_byte, bounds, regions, has_start, has_end, filter, entries, slots, \
      triggers, headers, cells, nfa_words, scratch, shares, results, row_words, known, known_text, \
      launch, launches, rounds, this_round, most_work, check_group, LAUNCH_ARGUMENTS

// Steps that a work-item may walk before it gives up on the rule at hand, for that region. Walks
// could take quadratic time, and the job that takes over is linear.
#define BUDGET (4 * kTile / GROUP + 4096)
// A rule that has spare triggers is given up after this many steps, which is about the cost of
// another pass.
#define PATIENCE (kTile / 4 / GROUP + 512)

#define NO_SHARE 0xffffffffu

typedef struct {
  Text text;  // Its region is that of the latest hit.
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
  uint shares, share;
  uint budget, patience;
  ulong costly_rules;  // A bit for each rule, modulo 64, that has used up PATIENCE.

  __global LaunchResults* launch;
  __global uint* tiles_round;
  uint next_round, most_work;
  uint triggers_tried;
  bool is_postponed;
} Search;

// Reads a word that others may be changing. On a processor an ordinary load is atomic, and cheaper.
INLINE uint peek(__global uint* word) {
#if defined(NATIVE_VECTORS) && !defined(PLAIN)
  return *(volatile __global uint*)word;
#else
  return atomic_or(word, 0);
#endif
}

// The next round goes over the whole tile again. What has been settled stays so.
INLINE void postpone_tile(Search* s) {
  atomic_max(s->tiles_round, s->next_round);
  s->is_postponed = true;
}

// Adds to the launch's work, and returns whether the launch has now done its share.
INLINE bool count_work(Search* s, uint steps) {
  const uint work = steps / kStepsOfWork;
  return work != 0 && atomic_add(&s->launch->work_done, work) + work >= s->most_work;
}

// Prepares the search of this work-group's tile, or in the check group of the known text.
INLINE void start_search(Search* s, FIND_PARAMETERS) {
  const bool checks = IS_CHECK_GROUP;
  s->text.bytes = checks ? known->texts[known_text] : haystack + offset;
  s->text.begin = 0;
  s->text.end = 0;
  s->text.first_checked = filter->first_checked;
  s->region = 0;
  s->size = checks ? kKnownBytes : size;
  s->tile_begin = checks ? 0 : first_byte + GROUP_ID * kTile;
  s->tile_end = min(s->tile_begin + kTile, s->size);
  s->bounds = checks ? known->bounds : bounds;
  s->regions = checks ? kKnownRegions : regions;
  s->has_start = has_start;
  s->has_end = has_end;

  s->filter = checks ? &known->filter : filter;
  s->entries = checks ? known->entries : entries;
  s->slots = checks ? known->slots : slots;
  s->triggers = checks ? &known->trigger : triggers;
  s->headers = checks ? &known->header : headers;
  s->cells = checks ? known->cells : cells;
  s->nfa_words = nfa_words;

  s->launch = (__global LaunchResults*)results + launch;
  s->results = checks ? s->launch->known : results + sizeof(LaunchResults) / 4 * launches;
  s->row_words = checks ? 1 : row_words;

  s->scratch = scratch;
  s->shares = checks ? 0 : shares;
  s->share = NO_SHARE;
  s->budget = BUDGET;
  s->patience = PATIENCE;
  s->costly_rules = 0;

  s->tiles_round = results + rounds + s->tile_begin / kTile;
  s->next_round = this_round + 1;
  s->most_work = most_work;
  s->triggers_tried = 0;
  s->is_postponed = false;
}

// Whether to search the tile in this launch. One work-item asks for its whole work-group.
INLINE bool takes_tile(Search* s) {
  if (peek(s->tiles_round) != s->next_round - 1) return false;
  if (peek(&s->launch->work_done) >= s->most_work) postpone_tile(s);
  return !s->is_postponed;
}

// Trying a trigger takes about as long as four steps of a walk.
INLINE void end_search(Search* s) {
  count_work(s, BUDGET - s->budget + 4 * min(s->triggers_tried, 1u << 29));
}

// Reads eight bytes, with the first lowest. Past the end there are zeros.
INLINE ulong eight_bytes(const Search* s, uint at) {
  if (at + 8 <= s->size) return as_ulong(vload8(0, s->text.bytes + at));
  ulong bytes = 0;
  ROLLED for (uint i = 0; at + i < s->size; ++i) bytes |= (ulong)s->text.bytes[at + i] << (8 * i);
  return bytes;
}

// Returns the offset, in words, of the filter's entry for the two lowest bytes.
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
