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
  ulong codes = eight_codes(own.x, own.y), next = eight_codes(own.z, own.w);
  ulong last = eight_codes(after.x, after.y);
  // Windows at even and at odd places meet different pairs.
  uint earlier = ~0u, latest = ~0u, hits = 0;
  UNROLLED for (uint i = 0; i < 22; ++i) {
    const uint pair = ((uint)codes & 0x3f) | ((uint)codes >> 2 & 0xfc0);
    const uint rejected = earlier >> 8 | table[pair];
    hits |= ((rejected & 0xff) != 0xff) << i;
    earlier = latest;
    latest = rejected;
    codes = codes >> 8 | next << 56;
    next = next >> 8 | last << 56;
    last >>= 8;
  }
  return hits >> 6;
}

INLINE void list_candidates(Search* s, const Candidates* list, uint at) {
  if (is_idle_run(s, at, 1)) return;
  const ulong bytes = eight_bytes(s, at);
  for (ulong buckets = buckets_of(s, bytes); buckets != 0;) {
    const uint slot = slot_of(s, take_bit(&buckets), at);
    const uint end = s->slots[slot + 1];
    s->triggers_tried += end - s->slots[slot];
    for (uint t = s->slots[slot]; t < end && !s->is_postponed; ++t) {
      if (!may_match(s, s->triggers + t, bytes, at)) continue;
      const uint place = atomic_inc(list->count);
      const Candidate candidate = {t, at};
      if (place < list->room) {
        list->items[place] = candidate;
      } else {
        postpone_tile(s);
      }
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
      if (place < SIFT_QUEUE) {
        queue[place] = at - begin;
      } else {
        list_candidates(&search, &list, at);
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint place = item; place < min(queued, (uint)SIFT_QUEUE); place += GROUP) {
    list_candidates(&search, &list, begin + queue[place]);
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
  ENTER_GATE();
  // A tile that is due in another round has its edges tried then.
  if (search.filter->start_triggers + search.filter->end_triggers != 0 && is_due(&search)) {
    confirm_edges(&search, get_local_id(0));
  }
  if (index < min(*list.count, list.room)) {
    const Candidate candidate = list.items[index];
    search.tiles_round += (int)(candidate.at / kTile) - (int)(search.tile_begin / kTile);
    search.is_postponed = false;
    find_region(&search, candidate.at);
    confirm_trigger(&search, search.triggers + candidate.trigger, candidate.at);
  }
  end_search(&search);
  LEAVE_GATE();
}
