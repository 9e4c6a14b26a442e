// The number-theoretic transform, from coefficients to values in bit-reversed order.
//
// A layer of height h halves each block of 2^h rows. Block i of the whole codeword uses twiddle i,
// whatever the layer. The layers above a column's own height would only copy it over its zero
// padding, so the column is read as if it repeated, and they are left out. Nothing is reordered.
#pragma once

#include "../common/receipts.cl"
#include "columns.cl"

INLINE void butterfly(felts* low, felts* high, felts twiddle) {
  const felts term = multiply(*high, twiddle);
  *high = subtract(*low, term);
  *low = add(*low, term);
}

// Takes a block through three layers, but for the first `done`. `x` has eight evenly spaced rows.
INLINE void transform_eight(felts* x, uint done, uint block, __global const uint* twiddles) {
  if (done < 1) EACH(i, 4) butterfly(x + i, x + i + 4, twiddles[block]);
  if (done < 2)
    EACH(i, 4) butterfly(x + i + (i & 2), x + i + (i & 2) + 2, twiddles[2 * block + i / 2]);
  EACH(i, 4) butterfly(x + 2 * i, x + 2 * i + 1, twiddles[4 * block + i]);
}

// Deals places out in sets of 2^layers, which lie 2^log_gap apart. This gives a set's first place.
INLINE uint first_of_set(uint set, uint log_gap, uint layers) {
  const uint within = set & ((1u << log_gap) - 1);
  return ((set - within) << layers) + within;
}

// A work-group's share of a pass, which does six layers from `height` down.
typedef struct {
  uint first_row;  // Of the launch.
  uint height;
  uint first_strip;
  uint strips;
} Share;

INLINE uint first_row_of(const Share share, uint strip) {
  return share.first_row +
         first_of_set((share.first_strip + strip) * WIDTH, share.height - kPassLayers, kPassLayers);
}

// Each strip is a square of eight by eight. This goes down its columns, and returns whether it has
// met a word of p or more.
LARGE_FUNCTION bool transform_upper(const Source source, uint column, const Share share,
                                    __global const uint* twiddles, TILE_MEMORY felts* squares) {
  const Column cells = column_of(source, column);
  const uint log_gap = share.height - kPassLayers;
  felts largest = 0;
  EACH_TASK(task, 8 * STRIPS) if (task % STRIPS < share.strips) {
    const uint row = first_row_of(share, task % STRIPS) + (task / STRIPS << log_gap);
    felts x[8];
    EACH(i, 8) x[i] = load_rows(cells, row + (8 * i << log_gap));
    EACH(i, 8) largest = max(largest, x[i]);
    transform_eight(x, 0, row >> share.height, twiddles);
    EACH(i, 8) squares[8 * STRIPS * i + task] = x[i];
  }
  return has_no_element(largest);
}

// And this goes along its rows.
LARGE_FUNCTION void transform_lower(const Target target, uint column, const Share share,
                                    __global const uint* twiddles,
                                    TILE_MEMORY const felts* squares) {
  const uint log_gap = share.height - kPassLayers;
  EACH_TASK(task, 8 * STRIPS) if (task % STRIPS < share.strips) {
    const uint row = first_row_of(share, task % STRIPS) + (task / STRIPS * 8 << log_gap);
    felts x[8];
    EACH(i, 8) x[i] = squares[(task / STRIPS * 8 + i) * STRIPS + task % STRIPS];
    transform_eight(x, 0, row >> (share.height - 3), twiddles);
    __global uint* const to = place_of(target, column, row);
    EACH(i, 8) store_rows(x[i], WIDTH, to + (i << log_gap));
  }
}

// Does six layers from `height` down, for `rows` rows of each column. The columns of this launch
// count from `first_column`.
KERNEL transform_pass(FROM_PARAMETERS, TO_PARAMETERS, uint first_row, uint rows, uint height,
                      __global const uint* twiddles, __global uint* report, uint first_column,
                      RECEIPT_PARAMETERS) {
  TILE_VARIABLE felts squares[64 * STRIPS];
  SIGN_LAUNCH();
  // With this at the end, Mesa 26's llvmpipe keeps private arrays across the barrier in a stack
  // frame that is gone. So this receipt shows that the group started, and not that it finished.
  if (get_local_id(0) == 0) SIGN_RECEIPT(1);
  const Source source = SOURCE;
  const Target target = TARGET;
  const uint strips_of_column = rows / WIDTH >> kPassLayers;
  const uint strips = min(strips_of_column, (uint)STRIPS);
  const uint first_strip = (uint)GROUP_ID * strips;
  const uint column = first_strip / strips_of_column;
  const Share share = {first_row, height, first_strip % strips_of_column,
                       ENTERS_GATE() ? strips : 0};

  if (transform_upper(source, column, share, twiddles, squares))
    atomic_min(report + kReportBadColumn, first_column + column);
  TILE_BARRIER();
  transform_lower(target, column, share, twiddles, squares);
  LEAVE_GATE();
}
