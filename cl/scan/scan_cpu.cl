// The CPU shape: a work-item a tile, with a shift-or filter. One 64-byte look-up for each byte of
// text serves all 8 places of all 64 buckets; ByByte in lib/scan/run/kernels.cpp has its layout.
#include "confirm.cl"
#include "simulate.cl"

// Blocks of eight bytes that are filtered before their hits are confirmed.
#define RUN 64

// Bit 8t + i of word g is clear if the window of bucket 8g + i may end at byte t of this block.
// `carry` holds what the block rejects in the next.
INLINE ulong8 filter_block(__global const ulong8* table, ulong bytes, ulong8* carry) {
  ulong8 rejected = *carry | table[bytes & 0xff];
  *carry = 0;
  UNROLLED for (uint i = 1; i < 8; ++i) {
    const ulong8 entry = table[(bytes >> (8 * i)) & 0xff];
    rejected |= entry << (8 * i);
    *carry |= entry >> (64 - 8 * i);
  }
  return rejected;
}

// A bit for each word that has a clear bit.
INLINE uint words_with_hits(ulong8 rejected) {
#if defined(__AVX512F__) && HAS_BUILTIN(__builtin_ia32_cmpq512_mask)
  typedef long Native __attribute__((vector_size(64)));
  return __builtin_ia32_cmpq512_mask((Native)rejected, (Native)(ulong8)~0UL, 4, 0xff);
#else
  const ulong8 flags = as_ulong8(rejected != ~0UL) & (ulong8)(1, 2, 4, 8, 16, 32, 64, 128);
  const ulong4 four = flags.lo | flags.hi;
  const ulong2 two = four.lo | four.hi;
  return two.x | two.y;
#endif
}

KERNEL find(FIND_PARAMETERS) {
  Search search;
  start_search(&search, FIND_ARGUMENTS);
  __global const ulong8* const table = (__global const ulong8*)search.shard->allowed;
  const uint begin = search.tile_begin;
  const uint end = min(begin + kTile, search.size);

  ulong8 rejected[RUN];
  ulong8 carry = ~0UL >> 8;  // Rejects the windows that start before the tile.
  // The last window of the tile ends seven bytes after it.
  for (uint run = begin; run < end + 7; run += 8 * RUN) {
    // No branch and no address in this loop depends on a hit, so the blocks overlap.
    ulong blocks_with_hits = 0;
    const uint blocks = min((end + 7 - run + 7) / 8, (uint)RUN);
    for (uint block = 0; block < blocks; ++block) {
      rejected[block] = filter_block(table, eight_bytes(&search, run + 8 * block), &carry);
      blocks_with_hits = 2 * blocks_with_hits + (words_with_hits(rejected[block]) != 0);
    }
    while (blocks_with_hits != 0) {
      const uint block = blocks - 1 - take_bit(&blocks_with_hits);
      for (ulong words = words_with_hits(rejected[block]); words != 0;) {
        const uint word = take_bit(&words);
        for (ulong bits = ~((const ulong*)&rejected[block])[word]; bits != 0;) {
          const uint bit = take_bit(&bits);
          const uint at = run + 8 * block + bit / 8 - 7;
          if (at < end) confirm_bucket(&search, 8 * word + bit % 8, at);
        }
      }
    }
  }
}
