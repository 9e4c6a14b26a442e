// The CPU shape: a work-item a tile, with a shift-or filter. One 32-byte look-up for each two bytes
// of text serves all places of all buckets.
#include "../common/cpu_memory.cl"
#include "confirm.cl"
#include "simulate.cl"

// So many blocks of eight bytes are filtered before their hits are looked at.
#define RUN 64

// Bit 8t + i of word g is clear if a window of bucket 8g + i may start six bytes before byte t of
// this block. `carry` holds what the block rejects in the next.
INLINE ulong4 filter_block(__global const ulong* entries, const ushort* pairs, ulong4* carry) {
  ulong4 rejected = *carry | *(__global const ulong4*)(entries + pairs[0]);
  *carry = 0;
  UNROLLED for (uint i = 1; i < 4; ++i) {
    const ulong4 entry = *(__global const ulong4*)(entries + pairs[i]);
    rejected |= entry << (16 * i);
    *carry |= entry >> (64 - 16 * i);
  }
  return rejected;
}

// Returns a bit for each word that has no clear bit.
INLINE uint full_words(ulong4 rejected) {
  const long4 is_full = rejected == ~0UL;
#if defined(__AVX__) && HAS_BUILTIN(__builtin_ia32_movmskpd256)
  typedef double Native __attribute__((vector_size(32)));
  return __builtin_ia32_movmskpd256((Native)is_full);
#else
  const long4 flags = is_full & (long4)(1, 2, 4, 8);
  const long2 two = flags.lo | flags.hi;
  return two.x | two.y;
#endif
}

// The text is coded a vector at a time.
#if defined(__clang__) && !defined(PLAIN)
typedef uchar Bytes __attribute__((ext_vector_type(32)));
typedef ushort16 Pairs;
#define AS_PAIRS(bytes) as_ushort16(bytes)
#define LOAD_BYTES(from) \
  __builtin_astype((ushort16)(as_ushort8(vload16(0, from)), as_ushort8(vload16(1, from))), Bytes)
#else
typedef uchar16 Bytes;
typedef ushort8 Pairs;
#define AS_PAIRS(bytes) as_ushort8(bytes)
#define LOAD_BYTES(from) vload16(0, from)
#endif

// Holds the offset of the filter's entry for each two bytes of a run.
typedef union {
  Pairs vectors[8 * RUN / sizeof(Bytes)];
  ushort each[4 * RUN];
} RunOfPairs;

INLINE void read_pairs(const Search* s, uint at, uint blocks, RunOfPairs* pairs) {
  if (at + 8 * RUN > s->size) {
    ROLLED for (uint i = 0; i < 4 * blocks; ++i) pairs->each[i] =
        entry_of(eight_bytes(s, at + 2 * i));
    return;
  }
  for (size_t i = 0; i < 8 * RUN / sizeof(Bytes); ++i) {
    __global const uchar* const from = s->text.bytes + at + i * sizeof(Bytes);
    PREFETCH((size_t)from + 2 * 8 * RUN);
    const Bytes bytes = LOAD_BYTES(from);
    const Pairs codes = AS_PAIRS(CODE_OF(bytes, Bytes));
    const Pairs entries = (codes & (ushort)0xff) + (codes >> (ushort)8) * (ushort)kCodes;
    pairs->vectors[i] = entries * (ushort)kEntryWords;
  }
}

OUT_OF_LINE void search_tile(const Search* start) {
  Search search = *start;  // A copy can live in registers.
  const uint end = search.tile_end;

  RunOfPairs pairs;
  union {
    ulong4 blocks[RUN];
    ulong words[kEntryWords * RUN];
  } rejected;
  ulong4 carry = ~0UL >> 16;  // Rejects the windows that start before the tile.
  // The last window of the tile is decided six bytes after it.
  for (uint run = search.tile_begin; run < end + 6; run += 8 * RUN) {
    const uint eights = min((end + 6 - run + 63) / 64, RUN / 8u);  // Groups of eight blocks.
    read_pairs(&search, run, 8 * eights, &pairs);
    // No branch and no address in this loop depends on a hit, so the blocks overlap.
    union {
      uchar blocks[RUN];
      ulong eights[RUN / 8];
    } flags;
    for (size_t block = 0; block < 8 * eights; block += 8) {
      UNROLLED for (size_t i = 0; i < 8; ++i) {
        const ulong4 block_rejects =
            filter_block(search.entries, pairs.each + 4 * (block + i), &carry);
        rejected.blocks[block + i] = block_rejects;
        flags.blocks[block + i] = full_words(block_rejects);
      }
    }
    for (uint eight = 0; eight < eights; ++eight) {
      ulong open = flags.eights[eight] ^ 0x0f0f0f0f0f0f0f0fUL;
      const uint first = run + 64 * eight;
      if (open == 0 || (first != 0 && is_idle_run(&search, first - 6, 9))) continue;
      while (open != 0) {
        const uint flag = take_bit(&open);
        const uint block = 8 * eight + flag / 8;
        const uint word = flag % 8;
        for (ulong bits = ~rejected.words[kEntryWords * block + word]; bits != 0;) {
          const uint bit = take_bit(&bits);
          const uint at = run + 8 * block + bit / 8 - 6;
          if (at < end) confirm_slot(&search, slot_of(&search, 8 * word + bit % 8, at), at);
        }
      }
    }
  }
  confirm_edges(&search, 0);
  end_search(&search);
}

KERNEL find(FIND_PARAMETERS) {
  Search search;
  start_search(&search, FIND_ARGUMENTS);
  if (!IS_CHECK_GROUP && !takes_tile(&search)) return;
  ENTER_GATE();
  search_tile(&search);
  LEAVE_GATE();
}
