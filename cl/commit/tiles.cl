// The last layers of the transform, and the hashing of its rows, while they are at hand.
#pragma once

#include "../koalabear/poseidon2.cl"
#include "transform.cl"

#define TILE_ROWS (1u << TILE_LAYERS)
#define TILE_VECTORS (TILE_ROWS / WIDTH)
// A gap after every eight keeps the words of each step in different banks of local memory.
#define IN_TILE(column, vector) (((column) * TILE_VECTORS + (vector)) * 9 / 8)
#define LOG_WIDTH (WIDTH == 1 ? 0 : 4)

// `rows` rows of a run's `columns`, from `first_row` of the codeword.
typedef struct {
  uint first_row;
  uint rows;
  uint columns;
} Tile;

// Returns the least column that has a word of p or more, or else kRunColumns.
LARGE_FUNCTION uint load_tile(const Source source, const Tile tile, TILE_MEMORY felts* values) {
  uint bad_column = kRunColumns;
  ROLLED for (uint column = 0; column < tile.columns; ++column) {
    const Column cells = column_of(source, column);
    felts largest = 0;
    EACH_TASK(vector, TILE_VECTORS) {
      const felts x = load_rows(cells, tile.first_row + vector * WIDTH);
      largest = max(largest, x);
      values[IN_TILE(column, vector)] = x;
    }
    if (has_no_element(largest)) bad_column = min(bad_column, column);
  }
  return bad_column;
}

// Does those of the three layers from `top` down that are within `height`.
LARGE_FUNCTION void transform_three(const Tile tile, uint top, uint height,
                                    __global const uint* twiddles, TILE_MEMORY felts* values) {
  const uint log_gap = top - 3 - LOG_WIDTH;
  const uint done = top - min(top, height);
  EACH_TASK(task, done < 3 ? tile.columns * TILE_VECTORS / 8 : 0) {
    const uint first = first_of_set(task, log_gap, 3);
    const uint row = tile.first_row + first % TILE_VECTORS * WIDTH;
    felts x[8];
    EACH(i, 8) x[i] = values[IN_TILE(0, first + (i << log_gap))];
    transform_eight(x, done, row >> top, twiddles);
    EACH(i, 8) values[IN_TILE(0, first + (i << log_gap))] = x[i];
  }
}

#if WIDTH == 1
INLINE void transform_tile(const Tile tile, uint height, __global const uint* twiddles,
                           TILE_MEMORY felts* values) {
  ROLLED for (uint top = TILE_LAYERS; top != 0; top -= 3) {
    transform_three(tile, top, height, twiddles, values);
    TILE_BARRIER();
  }
}
#else
// Lane i gets twiddle i modulo 2^layer.
INLINE felts repeated_twiddles(__global const uint* twiddles, const uint layer) {
  const felts t = LOAD_VECTOR(uint, 16, twiddles);
  if (layer == 0) return t.s0;
  if (layer == 1) return t.s0101010101010101;
  if (layer == 2) return t.s0123012301230123;
  return layer == 3 ? t.s0123456701234567 : t;
}

// The last five layers work within a pair of vectors. Zipping the two after each layer brings the
// next layer's partners into the same lane, and the fifth zip restores the order. Four pairs go
// side by side, to hide each other's delays.
LARGE_FUNCTION void transform_five(const Tile tile, uint height, __global const uint* twiddles,
                                   felts* values) {
  EACH_TASK(task, height != 0 ? tile.columns * TILE_VECTORS / 8 : 0) {
    const uint first_block = (tile.first_row + 8 * task % TILE_VECTORS * WIDTH) / 32;
    felts x[8];
    EACH(i, 8) x[i] = values[IN_TILE(0, 8 * task) + i];
    EACH(layer, 5) {
      if (5 - layer <= height) EACH(pair, 4) {
          const felts twiddle =
              repeated_twiddles(twiddles + ((first_block + pair) << layer), layer);
          butterfly(x + 2 * pair, x + 2 * pair + 1, twiddle);
        }
      EACH(pair, 4) zip(x + 2 * pair);
    }
    EACH(i, 8) values[IN_TILE(0, 8 * task) + i] = x[i];
  }
}

INLINE void transform_tile(const Tile tile, uint height, __global const uint* twiddles,
                           felts* values) {
  for (uint top = TILE_LAYERS; top != 5; top -= 3)
    transform_three(tile, top, height, twiddles, values);
  transform_five(tile, height, twiddles, values);
}
#endif

LARGE_FUNCTION void store_tile(const Target target, const Tile tile,
                               TILE_MEMORY const felts* values) {
  ROLLED for (uint column = 0; column < tile.columns; ++column) {
    __global uint* const to = place_of(target, column, tile.first_row);
    EACH_TASK(vector, (tile.rows + WIDTH - 1) / WIDTH) {
      store_rows(values[IN_TILE(column, vector)], tile.rows - vector * WIDTH, to + vector * WIDTH);
    }
  }
}

// What hashing a tile needs. A row's sponge rests in `states` from one run to the next, without the
// lanes that the next run will overwrite.
typedef struct {
  __global felts* states;
  __global uint* leaves;
  uint is_first_run;
  uint next_columns;  // 0 after the last run, whose digests are the leaves.
  uint is_plonky3;
} Sponges;

LARGE_FUNCTION void absorb_tile(const Sponges sponges, const Tile tile,
                                __constant Poseidon2Constants* constants,
                                TILE_MEMORY const felts* values) {
  EACH_TASK(vector, tile.columns != 0 ? (tile.rows + WIDTH - 1) / WIDTH : 0) {
    __global felts* const resting = sponges.states + vector;
    felts state[16];
    EACH(i, 16) {
      state[i] = 0;
      if (i < kRunColumns && i < tile.columns) {
        state[i] = values[IN_TILE(i, vector)];
      } else if (!sponges.is_first_run) {
        state[i] = resting[i * TILE_VECTORS];
      }
    }
    poseidon2(state, constants, sponges.is_plonky3);
    if (sponges.next_columns == 0) {
      store_digests(state, tile.rows - vector * WIDTH,
                    sponges.leaves + vector * WIDTH * kDigestWords);
    } else {
      EACH(i, 16) if (i >= kRunColumns || i >= sponges.next_columns) {
        resting[i * TILE_VECTORS] = state[i];
      }
    }
  }
}

// A work-group takes one tile through the last `height` layers. It stores the rows if `stores`, and
// hashes them unless `leaves_offset`, where the first row's leaf lies in `nodes`, is 0. The other
// parameters are as for transform_pass.
LARGE_KERNEL finish_tiles(FROM_PARAMETERS, TO_PARAMETERS, uint first_row, uint rows, uint height,
                          __global const uint* twiddles, __global uint* report, uint first_column,
                          uint columns, uint next_columns, uint stores, __global uint* states,
                          __global uint* nodes, ulong leaves_offset,
                          __constant Poseidon2Constants* constants, uint is_plonky3,
                          RECEIPT_PARAMETERS) {
  TILE_VARIABLE felts values[IN_TILE(kRunColumns, 0)];
  SIGN_LAUNCH();
  const Source source = SOURCE;
  const Target target = TARGET;
  const ulong start = GROUP_ID * TILE_ROWS;
  const Tile tile = {first_row + (uint)start, min(rows, TILE_ROWS), ENTERS_GATE() ? columns : 0};

  const uint bad_column = load_tile(source, tile, values);
  if (bad_column != kRunColumns) atomic_min(report + kReportBadColumn, first_column + bad_column);
  TILE_BARRIER();
  transform_tile(tile, height, twiddles, values);
  if (stores) store_tile(target, tile, values);
  if (leaves_offset != 0) {
    const Sponges sponges = {(__global felts*)(states + 16 * start),
                             nodes + leaves_offset + start * kDigestWords, first_column == 0,
                             next_columns, is_plonky3};
    absorb_tile(sponges, tile, constants, values);
  }
  if (get_local_id(0) == 0) SIGN_RECEIPT(1);
  LEAVE_GATE();
}
