// The GPU shape: a work-group a tile, with the filter in local memory. Hits are rare, so they are
// queued, and then confirmed by full warps.
#include "confirm.cl"
#include "simulate.cl"

#define QUEUE 2048

KERNEL find(FIND_PARAMETERS) {
  GROUP_SHARED ulong allowed[8 * 256];
  GROUP_SHARED uint queue[QUEUE];  // An offset in the tile, above a bucket.
  GROUP_SHARED uint queued;
  Search search;
  start_search(&search, FIND_ARGUMENTS);
  const uint item = get_local_id(0);
  const uint begin = search.tile_begin;
  const uint end = min(begin + kTile, search.size);

  for (uint i = item; i < 8 * 256; i += GROUP) allowed[i] = search.shard->allowed[i];
  if (item == 0) queued = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint block = begin + 8 * item; block < end; block += 8 * GROUP) {
    ulong window = eight_bytes(&search, block);
    ulong ahead = eight_bytes(&search, block + 8);
    ROLLED for (uint at = block; at < min(block + 8, end); ++at) {
      ulong buckets = ~(ulong)0;
      UNROLLED for (uint place = 0; place < 8; ++place) {
        buckets &= allowed[256 * place + ((window >> (8 * place)) & 0xff)];
      }
      while (buckets != 0) {
        const uint bucket = take_bit(&buckets);
        const uint slot = atomic_inc(&queued);
        if (slot < QUEUE) {
          queue[slot] = (at - begin) << 6 | bucket;
        } else {
          confirm_bucket(&search, bucket, at);
        }
      }
      window = rotate(bitselect(window, ahead, 0xffUL), 56UL);
      ahead >>= 8;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint slot = item; slot < min(queued, (uint)QUEUE); slot += GROUP) {
    confirm_bucket(&search, queue[slot] % 64, begin + queue[slot] / 64);
  }
}
