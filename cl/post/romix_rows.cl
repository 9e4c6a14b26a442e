// The CPU shape for any width of vector (see cpu.cl). A block of ROW_LABELS labels takes only four
// registers, but its rows must turn for every round.
#include "rows.cl"

#define SET_LABELS (INTERLEAVE * ROW_LABELS)
#define ENTRY_VECTORS (8 / ROW_LABELS)  // One label's 128 bytes.

// A burst of prefetches would stall on the line-fill buffers, so each of a mix's 8 double rounds
// issues a few. Spare slots repeat a cached address.
#define PREFETCHES_PER_ROUND ((SET_LABELS + 7) / 8)

typedef struct {
  Row rows[INTERLEAVE][8];
  __global Row* entries[8 * PREFETCHES_PER_ROUND];  // What each label reads next.
} Set;

#define EACH_BLOCK UNROLLED for (int k = 0; k < INTERLEAVE; ++k)

INLINE void quarter_round(Row* a, Row* b, Row* c, Row* d) {
  EACH_BLOCK a[k] += b[k];
  EACH_BLOCK d[k] = ROTATE_BYTES(d[k] ^ a[k], 16);
  EACH_BLOCK c[k] += d[k];
  EACH_BLOCK b[k] = ROTATE_BITS(b[k] ^ c[k], 12);
  EACH_BLOCK a[k] += b[k];
  EACH_BLOCK d[k] = ROTATE_BYTES(d[k] ^ a[k], 8);
  EACH_BLOCK c[k] += d[k];
  EACH_BLOCK b[k] = ROTATE_BITS(b[k] ^ c[k], 7);
}

INLINE void prefetch_line(const Set* last, const Set* next, int round, int line) {
  if (!last) return;
  UNROLLED for (int i = 0; i < PREFETCHES_PER_ROUND; ++i) {
    const int label = round * PREFETCHES_PER_ROUND + i;
    PREFETCH_CHOSEN((__global char*)last->entries[label] + 64 * line);
    PREFETCH_DUE((__global char*)next->entries[label] + 64 * line);
  }
}

// Rows `to` to `to` + 3 become core(low half ^ high half).
INLINE void mix_half(Set* set, int to, const Set* last, const Set* next) {
  Row a[INTERLEAVE], b[INTERLEAVE], c[INTERLEAVE], d[INTERLEAVE];
  EACH_BLOCK {
    Row* rows = set->rows[k];
    a[k] = rows[to] = rows[0] ^ rows[4];
    b[k] = rows[to + 1] = rows[1] ^ rows[5];
    c[k] = rows[to + 2] = rows[2] ^ rows[6];
    d[k] = rows[to + 3] = rows[3] ^ rows[7];
  }
  // Unrolled, this would overflow the micro-op cache. Row b is the last to be ready, so the other
  // three turn around it to form the diagonals.
  ROLLED for (int round = to; round < to + 4; ++round) {
    prefetch_line(last, next, round, 0);
    quarter_round(a, b, c, d);
    EACH_BLOCK a[k] = TURN_3(a[k]), c[k] = TURN_1(c[k]), d[k] = TURN_2(d[k]);
    prefetch_line(last, next, round, 1);
    quarter_round(a, b, c, d);
    EACH_BLOCK a[k] = TURN_1(a[k]), c[k] = TURN_3(c[k]), d[k] = TURN_2(d[k]);
  }
  EACH_BLOCK {
    Row* rows = set->rows[k] + to;
    rows[0] += a[k], rows[1] += b[k], rows[2] += c[k], rows[3] += d[k];
  }
}

INLINE void mix_set(Set* set, const Set* last, const Set* next) {
  mix_half(set, 0, last, next);
  mix_half(set, 4, last, next);
}

// Writes one entry for each label. Streaming stores spare the cache and the read for ownership,
// but only when each line is completed at once.
INLINE void store_set(const Set* set, __global Row* to) {
  EACH_BLOCK {
    Row v[8];
    UNROLLED for (int i = 0; i < 8; ++i) v[i] = set->rows[k][i];
    UNROLLED for (int i = 0; i < 8; i += ROW_LABELS) transpose(v + i);
    UNROLLED for (int i = 0; i < 8; ++i) {
      STREAM(v[i % ENTRY_VECTORS * ROW_LABELS + i / ENTRY_VECTORS], to + 8 * k + i);
    }
  }
}

INLINE void xor_entries(Set* set) {
  EACH_BLOCK {
    Row v[8];
    UNROLLED for (int i = 0; i < 8; ++i) {
      v[i] = set->entries[k * ROW_LABELS + i % ROW_LABELS][i / ROW_LABELS];
    }
    UNROLLED for (int i = 0; i < 8; i += ROW_LABELS) transpose(v + i);
    UNROLLED for (int i = 0; i < 8; ++i) set->rows[k][i] ^= v[i];
  }
}

// `table` holds n steps of SET_LABELS entries.
INLINE void choose_entries(Set* set, __global Row* table, uint n) {
  UNROLLED for (int label = 0; label < SET_LABELS; ++label) {
    // The row is volatile, because loads are cheaper here than extracts on the busy vector ports.
    const volatile uint* row = (const volatile uint*)&set->rows[label / ROW_LABELS][4];
    const size_t step = row[label % ROW_LABELS * 4] & (n - 1);
    set->entries[label] = table + (step * SET_LABELS + label) * ENTRY_VECTORS;
  }
}

INLINE void load_set(Set* set, __global Row* from) {
  EACH_BLOCK { UNROLLED for (int i = 0; i < 8; ++i) set->rows[k][i] = 0; }
  UNROLLED for (int label = 0; label < 8 * PREFETCHES_PER_ROUND; ++label) {
    set->entries[label] = from + label % SET_LABELS * ENTRY_VECTORS;
  }
  xor_entries(set);
}

INLINE void fill_step(Set* set, __global Row* to) {
  store_set(set, to);
  mix_set(set, 0, 0);
}

INLINE void lookup_step(Set* set, const Set* last, const Set* next) {
  xor_entries(set);
  mix_set(set, last, next);
}

#include "cpu.cl"
