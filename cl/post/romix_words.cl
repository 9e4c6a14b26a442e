// The CPU shape in which a vector holds the same word of a block of labels (see cpu.cl). The rounds
// need no shuffles, and a block takes 16 registers. The price is a whole transpose for each half of
// an entry.
#include "words.cl"

#define SET_LABELS (INTERLEAVE * VECTOR_WIDTH)

typedef struct {
  Vector low[INTERLEAVE][16], high[INTERLEAVE][16];
  // What each label reads next: a number of entries from `table`.
  Vector entries[INTERLEAVE];
  __global const Vector* table;
} Set;

#define EACH_BLOCK UNROLLED for (int k = 0; k < INTERLEAVE; ++k)
#define EACH_WORD UNROLLED for (int i = 0; i < 16; ++i)

// With 32 registers, all columns advance together, in a loop that fits the micro-op cache. With 16,
// one block already spills, and does so least column by column in straight code.
#if VECTOR_WIDTH == 16
#define COLUMNS_TOGETHER 4
#define DOUBLE_ROUNDS ROLLED
#else
#define COLUMNS_TOGETHER 1
#define DOUBLE_ROUNDS UNROLLED
#endif

// One step of the quarter rounds from column `first`, or with a `slant` of 1, from that diagonal.
#define WORD(row) s[k][4 * row + (i + row * slant) % 4]
#define EACH_COLUMN EACH_BLOCK UNROLLED for (int i = first; i < first + COLUMNS_TOGETHER; ++i)
#define ADD_XOR_ROTATE(sum, added, turned, rotation, bits) \
  EACH_COLUMN WORD(sum) += WORD(added);                    \
  EACH_COLUMN WORD(turned) = rotation(WORD(turned) ^ WORD(sum), bits)

INLINE void quarter_rounds(Vector s[][16], int first, int slant) {
  ADD_XOR_ROTATE(0, 1, 3, ROTATE_BYTES, 16);
  ADD_XOR_ROTATE(2, 3, 1, ROTATE_BITS, 12);
  ADD_XOR_ROTATE(0, 1, 3, ROTATE_BYTES, 8);
  ADD_XOR_ROTATE(2, 3, 1, ROTATE_BITS, 7);
}

INLINE __global const char* entry_line(const Set* set, int label, int line) {
  // A volatile load here would make Intel's compiler spill.
  const size_t number = ((const uint*)set->entries)[label];
  return (__global const char*)(set->table + ENTRY_VECTORS * number) + 64 * line;
}

// A burst of prefetches would stall on the line-fill buffers, so each of a mix's 8 double rounds
// issues an eighth of them, a line of each entry before each round.
INLINE void prefetch_some(const Set* last, const Set* next, int double_round, int line) {
  UNROLLED for (int i = 0; i < SET_LABELS / 8; ++i) {
    const int label = double_round * (SET_LABELS / 8) + i;
    PREFETCH_CHOSEN(entry_line(last, label, line));
    PREFETCH_DUE(entry_line(next, label, line));
  }
}

INLINE void rounds(Vector s[][16], int first, bool prefetches, const Set* last, const Set* next) {
  DOUBLE_ROUNDS for (int double_round = first; double_round < first + 4; ++double_round) {
    UNROLLED for (int slant = 0; slant < 2; ++slant) {
      if (prefetches) prefetch_some(last, next, double_round, slant);
      UNROLLED for (int i = 0; i < 4; i += COLUMNS_TOGETHER) quarter_rounds(s, i, slant);
    }
  }
}

// `low` has already been xored with `high`: that is free where the entries are moved. The set is
// volatile so that it is reloaded after the rounds, and not spilled to a second place before them.
INLINE void mix_set(volatile Set* set, bool prefetches, const Set* last, const Set* next) {
  Vector s[INTERLEAVE][16];
  EACH_BLOCK EACH_WORD s[k][i] = set->low[k][i];
  rounds(s, 0, prefetches, last, next);
  EACH_BLOCK EACH_WORD {
    s[k][i] += set->low[k][i];
    set->low[k][i] = s[k][i];
    s[k][i] ^= set->high[k][i];
    set->high[k][i] = s[k][i];
  }
  rounds(s, 4, prefetches, last, next);
  EACH_BLOCK EACH_WORD set->high[k][i] += s[k][i];
}

// The rounds need every register, and get them all only in a function of their own.
OUT_OF_LINE KERNEL_WIDTH void mix_alone(Set* set) { mix_set(set, false, 0, 0); }
OUT_OF_LINE KERNEL_WIDTH void mix_and_prefetch(Set* set, const Set* last, const Set* next) {
  mix_set(set, true, last, next);
}

INLINE void store_set(Set* set, __global Vector* to) {
  ROLLED for (int k = 0; k < INTERLEAVE; ++k, to += 32) {
    Vector v[16];
    EACH_WORD v[i] = set->high[k][i];
    write_words(v, to + ENTRY_VECTORS / 2);
    EACH_WORD v[i] = set->low[k][i], set->low[k][i] ^= set->high[k][i];
    write_words(v, to);
  }
}

INLINE void load_set(Set* set, __global const Vector* from) {
  ROLLED for (int label = 0; label < SET_LABELS; ++label) {
    __global const uint* const words = (__global const uint*)(from + ENTRY_VECTORS * label);
    const int k = label / VECTOR_WIDTH, lane = label % VECTOR_WIDTH;
    ROLLED for (int i = 0; i < 16; ++i) {
      ((uint*)&set->low[k][i])[lane] = words[i];
      ((uint*)&set->high[k][i])[lane] = words[16 + i];
    }
  }
}

INLINE void fill_step(Set* set, __global Vector* to) {
  store_set(set, to);
  mix_alone(set);
}

#define EACH_READ UNROLLED for (int i = 0; i < WORDS_READ_TOGETHER; ++i)
INLINE void lookup_step(Set* set, const Set* last, const Set* next) {
  ROLLED for (int k = 0; k < INTERLEAVE; ++k) {
    const Choices choices = {set->table, &set->entries[k]};
    UNROLLED for (int first = 0; first < 16; first += WORDS_READ_TOGETHER) {
      Vector v[WORDS_READ_TOGETHER];
      read_words(v, choices, 16 + first);
      EACH_READ set->high[k][first + i] ^= v[i];
      read_words(v, choices, first);
      EACH_READ set->low[k][first + i] ^= v[i] ^ set->high[k][first + i];
    }
  }
  mix_and_prefetch(set, last, next);
}

// `table` holds n steps of SET_LABELS entries.
INLINE void choose_entries(Set* set, __global const Vector* table, uint n) {
  set->table = table;
  EACH_BLOCK {
    set->entries[k] = (set->high[k][0] & (n - 1)) * SET_LABELS + VECTOR_WIDTH * k + BLOCK_LABELS;
  }
}

#include "cpu.cl"
