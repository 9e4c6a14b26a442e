// How the word shapes move entries. A Vector holds one word of a block of VECTOR_WIDTH labels, and
// an entry holds all 32 words of one label, so each move is a transpose.
#include "vector.cl"

#define ENTRY_VECTORS (32 / VECTOR_WIDTH)

// What each label of a block reads next: a number of entries from `table`.
typedef struct {
  __global const Vector* table;
  const Vector* numbers;
} Choices;

// The numbers are volatile, because loads are cheaper here than extracts on the busy vector ports.
INLINE __global const Vector* chosen_entry(const Choices choices, int label) {
  return choices.table + ENTRY_VECTORS * (size_t)((const volatile uint*)choices.numbers)[label];
}

#if VECTOR_WIDTH == 16
#define BLOCK_LABELS (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define WORDS_READ_TOGETHER 16

INLINE void transpose(uint16* v) {
  UNROLLED for (int i = 0; i < 16; i += 4) transpose_within_quarters(v + i);
  UNROLLED for (int i = 0; i < 16; ++i) PIN(v[i]);
  UNROLLED for (int i = 0; i < 4; ++i) transpose_quarters(v + i, 4);
}

// Writes 16 words, and spoils them. `to` is their place in the block's first entry.
INLINE void write_words(uint16* v, __global uint16* to) {
  transpose(v);
  UNROLLED for (int i = 0; i < 16; ++i) STREAM(v[i], to + ENTRY_VECTORS * i);
}

INLINE void read_words(uint16* v, const Choices choices, int first_word) {
  UNROLLED for (int i = 0; i < 16; ++i) v[i] = chosen_entry(choices, i)[first_word / 16];
  transpose(v);
}
#else
#define BLOCK_LABELS (uint8)(0, 1, 2, 3, 4, 5, 6, 7)
// AVX2 has too few registers to read more words at a time.
#define WORDS_READ_TOGETHER 4

// In each half of four vectors, word i of vector j trades places with word j of vector i.
INLINE void transpose_within_halves(uint8* v) {
  ulong4 low[2], high[2];
  UNROLLED for (int i = 0; i < 2; ++i) {
    const uint8 a = v[2 * i], b = v[2 * i + 1];
    low[i] = as_ulong4((uint8)(a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5));
    high[i] = as_ulong4((uint8)(a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7));
  }
  v[0] = as_uint8((ulong4)(low[0].s0, low[1].s0, low[0].s2, low[1].s2));
  v[1] = as_uint8((ulong4)(low[0].s1, low[1].s1, low[0].s3, low[1].s3));
  v[2] = as_uint8((ulong4)(high[0].s0, high[1].s0, high[0].s2, high[1].s2));
  v[3] = as_uint8((ulong4)(high[0].s1, high[1].s1, high[0].s3, high[1].s3));
}

// Streaming stores are fast only if each line is completed at once.
INLINE void write_words(uint8* v, __global uint8* to) {
  UNROLLED for (int i = 0; i < 16; i += 4) transpose_within_halves(v + i);
  UNROLLED for (int i = 0; i < 4; ++i) {
    STREAM((uint8)(v[i].lo, v[4 + i].lo), to + ENTRY_VECTORS * i);
    STREAM((uint8)(v[8 + i].lo, v[12 + i].lo), to + ENTRY_VECTORS * i + 1);
    STREAM((uint8)(v[i].hi, v[4 + i].hi), to + ENTRY_VECTORS * (4 + i));
    STREAM((uint8)(v[8 + i].hi, v[12 + i].hi), to + ENTRY_VECTORS * (4 + i) + 1);
  }
}

// Loading each half of a vector separately spares the shuffles between the halves.
INLINE void read_words(uint8* v, const Choices choices, int first_word) {
  UNROLLED for (int i = 0; i < 4; ++i) {
    v[i] = (uint8)(((__global const uint4*)chosen_entry(choices, i))[first_word / 4],
                   ((__global const uint4*)chosen_entry(choices, 4 + i))[first_word / 4]);
  }
  transpose_within_halves(v);
}
#endif
