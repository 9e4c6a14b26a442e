// The CPU shape's steps: a vector has 16 rows or nodes, and a tile lies in the cache.
#pragma once

#include "../common/transposes.cl"
#include "../koalabear/store_cpu.cl"
#include "columns.cl"

#define TILE_LAYERS kCpuTileLayers
#define STRIPS kCpuStrips
#define GROUP_NODES kCpuGroupNodes

#define LARGE_FUNCTION OUT_OF_LINE FULL_WIDTH
#define TILE_MEMORY
#define TILE_VARIABLE
#define TILE_BARRIER()
#define EACH_TASK(task, count) ROLLED for (uint task = 0; task < (count); ++task)

// Short columns and the ends of the cells are rare, and go word by word.
OUT_OF_LINE void load_words(const Column column, uint row, uint* words) {
  for (uint i = 0; i < WIDTH; ++i) words[i] = word_at(column, row + i);
}

INLINE felts load_rows(const Column column, uint row) {
  const uint first = row & column.last_row;
  if (first + WIDTH <= column.count) return LOAD_VECTOR(uint, 16, column.words + first);
  felts x;
  load_words(column, row, (uint*)&x);
  return x;
}

INLINE bool has_no_element(felts x) { return any(x >= PRIME); }

// Interleaves the lanes of two vectors.
INLINE void zip(felts* v) {
  const felts low = (felts)(v[0].lo, v[1].lo), high = (felts)(v[0].hi, v[1].hi);
  v[0] = low.s08192a3b4c5d6e7f;
  v[1] = high.s08192a3b4c5d6e7f;
}

INLINE void transpose(felts* v) {
  EACH(i, 4) transpose_within_quarters(v + 4 * i);
  EACH(i, 4) transpose_quarters(v + i, 4);
}

// Each lane of the state gets two neighbouring digests. Here and below, only `count` lanes exist
// if that is less than WIDTH.
INLINE void load_pairs(__global const uint* from, uint count, felts* state) {
  EACH(i, 16) state[i] = ((__global const uint16*)from)[i < count ? i : 0];
  transpose(state);
}

INLINE void store_digests(felts* state, uint count, __global uint* to) {
  transpose(state);
  EACH(i, 16) if (i < count)((__global uint8*)to)[i] = state[i].lo;
}
