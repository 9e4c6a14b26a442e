// The GPU shape: a work-group a tile, of which each work-item filters a stripe. Hits are rare, so
// they are queued, and then confirmed by full warps. sift.cl has another way, and a timing chooses.
#include "sift.cl"
#include "simulate.cl"

#define QUEUE 2048
#define STRIPE (kTile / GROUP)

LARGE_KERNEL find(FIND_PARAMETERS) {
  GROUP_SHARED uint queue[QUEUE];  // An offset in the tile, above a bucket.
  GROUP_SHARED uint queued, is_taken;
  const bool is_inside = ENTERS_GATE();
  Search search;
  start_search(&search, FIND_ARGUMENTS);
  const uint item = get_local_id(0);
  if (item == 0) {
    queued = 0;
    is_taken = IS_CHECK_GROUP || takes_tile(&search);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!is_taken || !is_inside) search.tile_end = search.tile_begin;

  const uint begin = search.tile_begin + item * STRIPE;
  const uint end = min(begin + STRIPE, search.tile_end);
  // Byte t has the buckets that reject the window which starts at next + t - 6.
  ulong rejected[kEntryWords];
  UNROLLED for (uint word = 0; word < kEntryWords; ++word) rejected[word] = ~(ulong)0 >> 16;
  ulong bytes = 0;
  uint unqueued = end;  // The first hit that the queue has no room for.
  ROLLED for (uint next = begin; begin < end && next < unqueued + 6; next += 2) {
    bytes = next % 8 == 0 ? eight_bytes(&search, next) : bytes >> 16;
    __global const ulong* const entry = search.entries + entry_of(bytes);
    ulong hits = 0;
    UNROLLED for (uint word = 0; word < kEntryWords; ++word) {
      rejected[word] |= entry[word];
      hits |= (~rejected[word] & 0xffff) << (16 * word);
      rejected[word] >>= 16;
    }
    while (hits != 0) {
      const uint hit = take_bit(&hits);
      const uint bucket = hit / 16 * 8 + hit % 8;
      const uint at = next + hit / 8 % 2 - 6;
      if (at >= end || is_idle_run(&search, at, 1)) continue;
      const uint place = atomic_inc(&queued);
      if (place < QUEUE) {
        queue[place] = (at - search.tile_begin) * kBuckets + bucket;
      } else {
        unqueued = min(unqueued, at);
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint place = item; place < min(queued, (uint)QUEUE); place += GROUP) {
    const uint at = search.tile_begin + queue[place] / kBuckets;
    confirm_slot(&search, slot_of(&search, queue[place] % kBuckets, at), at);
  }
  ROLLED for (uint at = unqueued; at < end; ++at) {
    if (!is_idle_run(&search, at, 1)) confirm_place(&search, at);
  }
  confirm_edges(&search, get_local_id(0));
  end_search(&search);
  LEAVE_GATE();
}
