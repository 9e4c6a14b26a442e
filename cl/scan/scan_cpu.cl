// The CPU shape: a work-item a tile, with a shift-or filter. One 32-byte look-up for each two bytes
// of text serves all places of all buckets. The host runs this source too.
#include "sieve.cl"
#include "simulate.cl"

// So many blocks of eight bytes are filtered before their hits are looked at.
#define RUN 64

// The filter takes WIDTH blocks at once. Each has a word for eight buckets, in which bit 8t + i is
// clear if a window of the i-th may start six bytes before byte t of the block.
#if LANES == 64
#define WIDTH 2
typedef Words Blocks;
#define LOAD_ENTRIES(entries, pairs)                                                              \
  __builtin_shufflevector(*(__global const ulong4*)((entries) + (pairs)[0]),                      \
                          *(__global const ulong4*)((entries) + (pairs)[4]), 0, 1, 2, 3, 4, 5, 6, \
                          7)
#define CARRIED_IN(earlier, own) __builtin_shufflevector(earlier, own, 4, 5, 6, 7, 8, 9, 10, 11)
#else
#define WIDTH 1
typedef ulong4 Blocks;
#define LOAD_ENTRIES(entries, pairs) (*(__global const ulong4*)((entries) + (pairs)[0]))
#define CARRIED_IN(earlier, own) (earlier)
#endif

// `carry` holds what each block rejects in the next.
INLINE Blocks filter_blocks(__global const ulong* entries, const ushort* pairs, Blocks* carry) {
  Blocks rejected = LOAD_ENTRIES(entries, pairs);
  const Blocks earlier = *carry;
  *carry = SPLAT(Blocks, 0);
  UNROLLED for (uint i = 1; i < 4; ++i) {
    const Blocks entry = LOAD_ENTRIES(entries, pairs + i);
    rejected |= entry << (16 * i);
    *carry |= entry >> (64 - 16 * i);
  }
  return rejected | CARRIED_IN(earlier, *carry);
}

// Returns a bit for each word that has no clear bit.
INLINE uint full_words(Blocks rejected) {
#if LANES == 64
  typedef NATIVE_LONG Native __attribute__((vector_size(64)));
  return __builtin_ia32_cmpq512_mask(BITS_AS(Native, rejected),
                                     BITS_AS(Native, SPLAT(Blocks, ~(ulong)0)), 0, 0xff);
#elif LANES == 32
  typedef double Native __attribute__((vector_size(32)));
  return __builtin_ia32_movmskpd256(BITS_AS(Native, rejected == ~(ulong)0));
#else
  const union {
    ulong4 vector;
    ulong words[4];
  } all = {rejected};
  uint flags = 0;
  UNROLLED for (uint word = 0; word < 4; ++word) {
    // With its checks of shifts and bounds, GCC 12 miscompiles these two lines as one.
    const uint is_full = all.words[word] == ~(ulong)0;
    flags |= is_full << word;
  }
  return flags;
#endif
}

// Holds the offset of the filter's entry for each two bytes of a run.
typedef union {
  Pairs vectors[8 * RUN / LANES];
  ushort each[4 * RUN];
} RunOfPairs;

INLINE void read_pairs(const Search* s, uint at, uint blocks, RunOfPairs* pairs) {
  if (at + 8 * RUN > s->size) {
    ROLLED for (uint i = 0; i < 4 * blocks; ++i) {
      pairs->each[i] = entry_of(eight_bytes(s, at + 2 * i));
    }
    return;
  }
  for (size_t i = 0; i < 8 * RUN / LANES; ++i) {
    __global const uchar* const from = s->text.bytes + at + i * LANES;
    PREFETCH((size_t)from + 2 * 8 * RUN);
    const Bytes bytes = load_bytes(from);
    const Pairs codes = AS_PAIRS(CODE_OF(bytes));
    const Pairs entries = (codes & (ushort)0xff) + (codes >> (ushort)8) * (ushort)kCodes;
    pairs->vectors[i] = entries * (ushort)kEntryWords;
  }
}

// Searches the tile from `begin` on.
INLINE void filter_tile(Search* s, uint begin) {
  const uint end = s->tile_end;
  RunOfPairs pairs;
  union {
    Blocks blocks[RUN / WIDTH];
    ulong words[kEntryWords * RUN];
  } rejected;
  Blocks carry = SPLAT(Blocks, ~(ulong)0 >> 16);  // Rejects the windows that start earlier.
  // The last window of the tile is decided six bytes after it.
  for (uint run = begin; run < end + 6; run += 8 * RUN) {
    const uint eights = min((end + 6 - run + 63) / 64, RUN / 8u);  // Groups of eight blocks.
    read_pairs(s, run, 8 * eights, &pairs);
    // No branch and no address in this loop depends on a hit, so the blocks overlap.
    union {
      uchar two_blocks[RUN / 2];
      uint eights[RUN / 8];
    } flags;
    for (size_t block = 0; block < 8 * eights; block += 8) {
      UNROLLED for (size_t two = 0; two < 8; two += 2) {
        uint full = 0;
        UNROLLED for (size_t i = two; i < two + 2; i += WIDTH) {
          const Blocks rejects = filter_blocks(s->entries, pairs.each + 4 * (block + i), &carry);
          rejected.blocks[(block + i) / WIDTH] = rejects;
          full |= full_words(rejects) << 4 * (i - two);
        }
        flags.two_blocks[block / 2 + two / 2] = full;
      }
    }
    for (uint eight = 0; eight < eights; ++eight) {
      ulong open = ~flags.eights[eight];
      const uint first = run + 64 * eight;
      if (open == 0 || (first >= 6 && is_idle_run(s, first - 6, 9))) continue;
      while (open != 0) {
        const uint flag = take_bit(&open);
        const uint block = 8 * eight + flag / kEntryWords;
        const uint word = flag % kEntryWords;
        for (ulong bits = ~rejected.words[kEntryWords * block + word]; bits != 0;) {
          const uint bit = take_bit(&bits);
          const uint at = run + 8 * block + bit / 8 - 6;
          if (at < end) confirm_slot(s, slot_of(s, 8 * word + bit % 8, at), at);
        }
      }
    }
  }
}

OUT_OF_LINE void search_tile(const Search* start) {
  Search search = *start;  // A copy can live in registers.
  const uint sieved = sieve_tile(&search);
  if (sieved < search.tile_end) filter_tile(&search, sieved);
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
