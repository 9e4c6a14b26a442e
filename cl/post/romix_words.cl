// The CPU shape for 32 registers of 16 words (see cpu.cl). A vector holds the same word of a block
// of 16 labels, so the rounds need no shuffles, and two blocks fill the registers exactly. The
// price is a whole transpose for each half of an entry.
#include "../common/cpu_memory.cl"
#include "../common/transposes.cl"
#include "common.cl"

#define KERNEL_WIDTH FULL_WIDTH
#define SET_LABELS (INTERLEAVE * 16)

typedef struct {
  uint16 low[INTERLEAVE][16], high[INTERLEAVE][16];
  // What each label reads next: a number of entries from `table`.
  uint16 entries[INTERLEAVE];
  __global const uint16* table;
} Set;

#define EACH_BLOCK UNROLLED for (int k = 0; k < INTERLEAVE; ++k)
#define EACH_WORD UNROLLED for (int i = 0; i < 16; ++i)
#define EACH_COLUMN EACH_BLOCK UNROLLED for (int i = 0; i < 4; ++i)
#define BLOCK_LABELS (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

INLINE __global const uint16* entry(const Set* set, size_t number) {
  return set->table + 2 * number;
}

// Volatile, because loads are cheaper here than extracts on the busy vector ports.
INLINE __global const uint16* chosen_entry(const Set* set, int label) {
  return entry(set, ((const volatile uint*)set->entries)[label]);
}

INLINE void transpose(uint16* v) {
  UNROLLED for (int i = 0; i < 16; i += 4) transpose_within_quarters(v + i);
  EACH_WORD PIN(v[i]);
  UNROLLED for (int i = 0; i < 4; ++i) transpose_quarters(v + i, 4);
}

// A quarter of a round, on the columns or (with a `slant` of 1) the diagonals.
#define WORD(row) s[k][4 * row + (i + row * slant) % 4]
INLINE void add_xor_rotate(uint16 s[][16], int slant, int sum, int added, int turned, uint bits) {
  EACH_COLUMN WORD(sum) += WORD(added);
  EACH_COLUMN WORD(turned) = rotate(WORD(turned) ^ WORD(sum), (uint16)(bits));
}

// A burst of prefetches would stall on the line-fill buffers, so each of a mix's 16 rounds issues a
// few.
INLINE void rounds(uint16 s[][16], int first, bool prefetches, const Set* waiting) {
  ROLLED for (int pair = first; pair < first + 8; pair += 2) {
    UNROLLED for (int slant = 0; slant < 2; ++slant) {
      EACH_BLOCK if (prefetches) {
        // A volatile load here would make Intel's compiler spill.
        const uint* const numbers = (const uint*)waiting->entries;
        __global const uint16* const next =
            entry(waiting, numbers[(pair + slant) * INTERLEAVE + k]);
        PREFETCH(next);
        PREFETCH(next + 1);
      }
      add_xor_rotate(s, slant, 0, 1, 3, 16);
      add_xor_rotate(s, slant, 2, 3, 1, 12);
      add_xor_rotate(s, slant, 0, 1, 3, 8);
      add_xor_rotate(s, slant, 2, 3, 1, 7);
    }
  }
}

// `low` has already been xored with `high`: that is free where the entries are moved. The set is
// volatile so that it is reloaded after the rounds, and not spilled to a second place before them.
INLINE void mix_set(volatile Set* set, bool prefetches, const Set* waiting) {
  uint16 s[INTERLEAVE][16];
  EACH_BLOCK EACH_WORD s[k][i] = set->low[k][i];
  rounds(s, 0, prefetches, waiting);
  EACH_BLOCK EACH_WORD {
    s[k][i] += set->low[k][i];
    set->low[k][i] = s[k][i];
    s[k][i] ^= set->high[k][i];
    set->high[k][i] = s[k][i];
  }
  rounds(s, 8, prefetches, waiting);
  EACH_BLOCK EACH_WORD set->high[k][i] += s[k][i];
}

// The rounds need every register, and get them all only in a function of their own.
OUT_OF_LINE FULL_WIDTH void mix_alone(Set* set) { mix_set(set, false, 0); }
OUT_OF_LINE FULL_WIDTH void mix_and_prefetch(Set* set, const Set* waiting) {
  mix_set(set, true, waiting);
}

INLINE void store_set(Set* set, __global uint16* to) {
  ROLLED for (int k = 0; k < INTERLEAVE; ++k, to += 32) {
    uint16 v[16];
    EACH_WORD v[i] = set->high[k][i];
    transpose(v);
    EACH_WORD STREAM(v[i], to + 2 * i + 1);
    EACH_WORD v[i] = set->low[k][i], set->low[k][i] ^= set->high[k][i];
    transpose(v);
    EACH_WORD STREAM(v[i], to + 2 * i);
  }
}

INLINE void load_set(Set* set, __global const uint16* from) {
  ROLLED for (int label = 0; label < SET_LABELS; ++label) {
    __global const uint* const words = (__global const uint*)(from + 2 * label);
    ROLLED for (int i = 0; i < 16; ++i) {
      ((uint*)&set->low[label / 16][i])[label % 16] = words[i];
      ((uint*)&set->high[label / 16][i])[label % 16] = words[16 + i];
    }
  }
}

INLINE void fill_step(Set* set, __global uint16* to) {
  store_set(set, to);
  mix_alone(set);
}

INLINE void lookup_step(Set* set, const Set* waiting) {
  ROLLED for (int k = 0; k < INTERLEAVE; ++k) {
    uint16 v[16];
    EACH_WORD v[i] = chosen_entry(set, 16 * k + i)[1];
    transpose(v);
    EACH_WORD set->high[k][i] ^= v[i];
    EACH_WORD v[i] = chosen_entry(set, 16 * k + i)[0];
    transpose(v);
    EACH_WORD set->low[k][i] ^= v[i] ^ set->high[k][i];
  }
  mix_and_prefetch(set, waiting);
}

// `table` holds n steps of SET_LABELS entries.
INLINE void choose_entries(Set* set, __global const uint16* table, uint n) {
  set->table = table;
  EACH_BLOCK set->entries[k] = (set->high[k][0] & (n - 1)) * SET_LABELS + 16 * k + BLOCK_LABELS;
}

#include "cpu.cl"
