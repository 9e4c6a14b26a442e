// What a work-item of `find` knows, in both shapes.
#pragma once

#include "../common/receipts.cl"
#include "../common/shared_words.cl"
#include "text.cl"

// `results` has the count of marks, and then each launch's LaunchResults. `notes` has two tables of
// `note_count` words, and then the tiles' rounds.
#define FIND_PARAMETERS                                                                          \
  __global const uchar *haystack, ulong offset, uint size, uint first_byte,                      \
      __global const uint *bounds, uint regions, uint has_start, uint has_end, uint locates,     \
      __global const Filter *filter, __global const ulong *entries, __global const uint *slots,  \
      __global const Trigger *triggers, __global const RuleHeader *headers, uint rules,          \
      __global const ushort *cells, __global const ulong *nfa_words, __global ulong *scratch,    \
      uint shares, __global uint *notes, uint note_count, __global Mark *marks, uint most_marks, \
      __global uint *results, __global const KnownRegions *known, uint known_text, uint launch,  \
      uint this_round, uint most_work, uint check_group, LAUNCH_PARAMETERS

#define FIND_ARGUMENTS                                                                          \
  haystack, offset, size, first_byte, bounds, regions, has_start, has_end, locates, filter,     \
      entries, slots, triggers, headers, rules, cells, nfa_words, scratch, shares, notes,       \
      note_count, marks, most_marks, results, known, known_text, launch, this_round, most_work, \
      check_group, LAUNCH_ARGUMENTS

// Steps that a work-item may walk before it gives up on the rule at hand, for that region. Walks
// could take quadratic time, and the job that takes over is linear.
#define BUDGET (4 * kTile / GROUP + 4096)
// A rule that has spare triggers is given up after this many steps, which is about the cost of
// another pass.
#define PATIENCE (kTile / 4 / GROUP + 512)
// Where marks are so dense that they use up the budget, the host is faster reading all of the tile.
#define COST_OF_MARK 256

#define NO_SHARE 0xffffffffu

typedef struct {
  Text text;  // Its region is that of the latest hit.
  uint region;
  uint size, tile_begin, tile_end;
  __global const uint* bounds;
  uint regions, has_start, has_end, locates;

  __global const Filter* filter;
  __global const ulong* entries;
  __global const uint* slots;
  __global const Trigger* triggers;
  __global const RuleHeader* headers;
  __global const ushort* cells;
  __global const ulong* nfa_words;

  __global uint* notes;
  uint rules, note_count;
  __global Mark* marks;
  __global uint* mark_count;
  uint most_marks;
  bool checks;  // It then has another list of marks. To choose late saves a GPU five registers.

  __global ulong* scratch;
  uint shares, share;
  uint budget, patience;
  ulong costly_rules;  // A bit for each rule, modulo 64, that has used up PATIENCE.
  // In the same way, the rules whose latest walks accepted, and whose latest two did.
  ulong accepted_rules, trusted_rules;
  uint hits_on_trust;

  __global LaunchResults* launch;
  __global uint* tiles_round;
  uint next_round, most_work;
  uint renewals;  // How many budgets it has used up.
  uint triggers_tried;
  bool is_postponed;
} Search;

// The next round goes over the whole tile again. What has been settled stays so.
INLINE void postpone_tile(Search* s) {
  atomic_max(s->tiles_round, s->next_round);
  poke(&s->launch->has_postponed, 1);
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
  s->locates = checks ? 0 : locates;

  s->filter = checks ? &known->filter : filter;
  s->entries = checks ? known->entries : entries;
  s->slots = checks ? known->slots : slots;
  s->triggers = checks ? &known->trigger : triggers;
  s->headers = checks ? &known->header : headers;
  s->cells = checks ? known->cells : cells;
  s->nfa_words = nfa_words;

  s->launch = (__global LaunchResults*)(results + 1) + launch;
  s->notes = checks ? s->launch->known_notes : notes;
  s->rules = checks ? 1 : rules;
  s->note_count = checks ? (uint)kKnownRegions : note_count;
  s->marks = marks;
  s->mark_count = results;
  s->most_marks = most_marks;
  s->checks = checks;

  s->scratch = scratch;
  s->shares = checks ? 0 : shares;
  s->share = NO_SHARE;
  s->budget = BUDGET;
  s->patience = PATIENCE;
  s->costly_rules = 0;
  s->accepted_rules = 0;
  s->trusted_rules = 0;
  s->hits_on_trust = 0;

  s->tiles_round = notes + 2 * note_count + s->tile_begin / kTile;
  s->next_round = this_round + 1;
  s->most_work = most_work;
  s->renewals = 0;
  s->triggers_tried = 0;
  s->is_postponed = false;
}

// Whether to search the tile in this launch. One work-item asks for its whole work-group.
INLINE bool takes_tile(Search* s) {
  if (peek(s->tiles_round) != s->next_round - 1) return false;
  if (peek(&s->launch->work_done) >= s->most_work || peek(s->mark_count) > s->most_marks) {
    postpone_tile(s);
  }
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
  return (CODE_OF(first) + kCodes * CODE_OF(second)) * kEntryWords;
}

// Returns a bit for each bucket whose windows may start with these eight bytes.
INLINE ulong buckets_of(const Search* s, ulong bytes) {
  ulong rejected = 0;
  UNROLLED for (uint pair = 0; pair < 4; ++pair) {
    __global const ulong* const entry = s->entries + entry_of(bytes >> 16 * pair);
    UNROLLED for (uint word = 0; word < kEntryWords; ++word) {
      rejected |= (entry[word] >> (48 - 16 * pair) & 0xff) << 8 * word;
    }
  }
  return rejected ^ 0xffffffffu;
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

INLINE bool is_in_long_region(const Search* s) { return s->text.end - s->text.begin > 256; }

INLINE void find_region(Search* s, int at) {
  if (at >= s->text.begin && at < s->text.end) return;
  uint region = 0, count = s->regions;
  // Hits mostly come in order, so the region is often one of the next few.
  if (at >= s->text.end && s->text.end != 0) {
    region = s->region;
    for (count = 2; region + count < s->regions && s->bounds[region + count] <= (uint)at;) {
      region += count;
      count *= 2;
    }
    count = min(count, s->regions - region);
  }
  for (; count > 1; count -= count / 2) {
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
