// The GPU shape's search in two kernels. `sift` only filters, so it needs few registers, and no
// work-group waits for a walk. `confirm` then gives each candidate a work-item.
//
// They serve the first round. A tile that they postpone is left to `find`.
#pragma once

#include "confirm.cl"

// The list has the check group's candidates, and then at most one for each work-item and byte.
#define SIFT_PARAMETERS __global const uint *coarse, __global Candidate *candidates, FIND_PARAMETERS

#define SIFT_QUEUE 4096

typedef struct {
  __global Candidate* items;
  __global uint* count;
  uint room;
} Candidates;

INLINE void open_list(Candidates* list, const Search* s, __global Candidate* all, uint tiles,
                      bool checks) {
  list->items = all + (checks ? 0 : kKnownRegions);
  list->count = s->launch->candidates + checks;
  list->room = checks ? (uint)kKnownRegions : min(tiles * GROUP, s->size);
}

// CODE_OF for four bytes at once.
INLINE uint four_codes(uint bytes) {
  const uint low = bytes & 0x7f7f7f7fu;
  const uint is_printable = (low + 0x60606060u) & ~(low + 0x01010101u) & ~bytes & 0x80808080u;
  const uint printable = (is_printable >> 7) * 0x3f;
  const uint is_capital = ~(low + 0x20202020u) & 0x80808080u;  // Or any other below 0x60.
  return ((low ^ is_capital >> 2) & printable) | (bytes & 0x0f0f0f0fu & ~printable);
}

INLINE ulong eight_codes(uint first, uint second) {
  return four_codes(first) | (ulong)four_codes(second) << 32;
}

// Returns a bit for each of 16 aligned bytes at which some group's window may start. In the coarse
// table, two codes pick a word, whose byte 3 - k has the groups that reject them at places 2k and
// 2k + 1.
INLINE uint sift_sixteen(__local const uint* table, __global const uchar* bytes) {
  const uint4 own = *(__global const uint4*)bytes;
  const uint2 after = *(__global const uint2*)(bytes + 16);
  const ulong first = eight_codes(own.x, own.y), second = eight_codes(own.z, own.w);
  const ulong third = eight_codes(after.x, after.y);
  // Windows at even and at odd places meet different pairs.
  uint earlier = ~0u, latest = ~0u, hits = 0, before = first & 0xff;
  UNROLLED for (uint i = 1; i <= 22; ++i) {
    const uint code = (i < 8 ? first : i < 16 ? second : third) >> 8 * (i % 8) & 0xff;
    const uint rejected = earlier >> 8 | table[before + kCodes * code];
    hits |= ((rejected & 0xff) != 0xff) << i;
    earlier = latest;
    latest = rejected;
    before = code;
  }
  return hits >> 7;
}

INLINE void add_candidate(Search* s, const Candidates* list, uint trigger, uint at) {
  if (s->is_postponed) return;
  const uint place = atomic_inc(list->count);
  const Candidate candidate = {trigger, at};
  if (place < list->room) {
    list->items[place] = candidate;
  } else {
    postpone_tile(s);
  }
}

INLINE void list_candidates(Search* s, const Candidates* list, uint at) {
  if (is_idle_run(s, at, 1)) return;
  const ulong bytes = eight_bytes(s, at);
  for (ulong buckets = buckets_of(s, bytes); buckets != 0;) {
    const uint slot = slot_of(s, take_bit(&buckets), at);
    const uint end = s->slots[slot + 1];
    s->triggers_tried += end - s->slots[slot];
    for (uint t = s->slots[slot]; t < end; ++t) {
      if (may_match(s, s->triggers + t, bytes, at)) add_candidate(s, list, t, at);
    }
  }
}

// An edge's candidate names its region's byte beside that edge.
INLINE void list_edges(Search* s, const Candidates* list, uint item) {
  const uint first = first_region(s, item);
  for (uint t = first_edge(s); t < last_edge(s); ++t) {
    for (uint r = first; (r = next_edge(s, t, r)) < s->regions; r += GROUP) {
      add_candidate(s, list, t,
                    t < s->filter->start_triggers ? s->bounds[r] : s->bounds[r + 1] - 1);
    }
  }
}

SMALL_KERNEL sift(SIFT_PARAMETERS) {
  GROUP_SHARED uint table[kCodePairs];
  GROUP_SHARED ushort queue[SIFT_QUEUE];  // Offsets in the tile.
  GROUP_SHARED uint queued, is_taken;
  const bool is_inside = ENTERS_GATE();
  Search search;
  start_search(&search, FIND_ARGUMENTS);
  Candidates list;
  open_list(&list, &search, candidates, check_group, IS_CHECK_GROUP);
  const uint item = get_local_id(0);
  if (item == 0) {
    queued = 0;
    is_taken = IS_CHECK_GROUP || takes_tile(&search);
  }
  __global const uint* const original = IS_CHECK_GROUP ? known->coarse : coarse;
  for (uint i = item; i < kCodePairs; i += GROUP) table[i] = original[i];
  barrier(CLK_LOCAL_MEM_FENCE);

  const int begin = search.tile_begin;
  const int end = is_taken && is_inside ? (int)search.tile_end : -16;
  const int skew = (size_t)search.text.bytes % 16;
  ROLLED for (int first = begin - skew + 16 * (int)item; first < end; first += 16 * GROUP) {
    const bool is_whole = first >= 0 && first + 24 <= (int)search.size;
    ulong hits = is_whole ? sift_sixteen(table, search.text.bytes + first) : 0xffff;
    while (hits != 0) {
      const int at = first + (int)take_bit(&hits);
      if (at < begin || at >= end) continue;
      const uint place = atomic_inc(&queued);
      if (place < SIFT_QUEUE) queue[place] = at - begin;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (queued > SIFT_QUEUE) {
    if (item == 0) postpone_tile(&search);
  } else if (end > begin) {
    for (uint place = item; place < queued; place += GROUP)
      list_candidates(&search, &list, begin + queue[place]);
    list_edges(&search, &list, item);
  }
  end_search(&search);
  LEAVE_GATE();
}

LARGE_KERNEL confirm(SIFT_PARAMETERS) {
  Search search;
  start_search(&search, FIND_ARGUMENTS);
  Candidates list;
  open_list(&list, &search, candidates, check_group, IS_CHECK_GROUP);
  const uint index = IS_CHECK_GROUP ? get_local_id(0) : ITEM_ID;
  if (index >= min(*list.count, list.room)) return;
  ENTER_GATE();
  const Candidate candidate = list.items[index];
  search.tiles_round = notes + 2 * note_count + candidate.at / kTile;
  find_region(&search, candidate.at);
  const bool is_edge = candidate.trigger < last_edge(&search);
  confirm_trigger(&search, search.triggers + candidate.trigger,
                  is_edge ? edge_of(&search, candidate.trigger) : (int)candidate.at);
  end_search(&search);
  LEAVE_GATE();
}
