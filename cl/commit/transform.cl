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

// Takes a block through `layers` layers, but for the first `done`. `x` has 2^layers of its rows, at
// equal distances.
INLINE void transform_block(felts* x, const uint layers, uint done, uint block,
                            __global const uint* twiddles) {
  EACH(layer, layers) if (layer >= done) {
    const uint half_size = 1u << (layers - 1 - layer);
    EACH(pair, 1u << (layers - 1)) {
      const uint part = pair / half_size;
      felts* const low = x + part * half_size + pair;
      butterfly(low, low + half_size, (felts)twiddles[(block << layer) + part]);
    }
  }
}

// A task takes 2^layers places that lie 2^log_gap apart. This gives the first of them.
INLINE uint first_of_task(uint task, uint log_gap, uint layers) {
  const uint within = task & ((1u << log_gap) - 1);
  return ((task - within) << layers) + within;
}

// Returns whether a word was no element.
LARGE_FUNCTION bool transform_tasks(const Source source, const Target target, uint column,
                                    uint first_row, uint first_task, uint tasks, uint height,
                                    __global const uint* twiddles) {
  const Column cells = column_of(source, column);
  const uint log_gap = height - PASS_LAYERS;
  felts largest = 0;
  EACH_TASK(task, tasks) {
    const uint row = first_row + first_of_task((first_task + task) * WIDTH, log_gap, PASS_LAYERS);
    felts x[1 << PASS_LAYERS];
    EACH(i, 1 << PASS_LAYERS) x[i] = load_rows(cells, row + (i << log_gap));
    EACH(i, 1 << PASS_LAYERS) largest = max(largest, x[i]);
    transform_block(x, PASS_LAYERS, 0, row >> height, twiddles);
    __global uint* const to = place_of(target, column, row);
    EACH(i, 1 << PASS_LAYERS) store_rows(x[i], WIDTH, to + (i << log_gap));
  }
  return has_no_element(largest);
}

// Does the layers from `height` down, for `rows` rows of each column. `report` gets the least
// column that has a word of p or more, where this launch's columns count from `first_column`.
LARGE_KERNEL transform_pass(FROM_PARAMETERS, TO_PARAMETERS, uint first_row, uint rows, uint height,
                            __global const uint* twiddles, __global uint* report, uint first_column,
                            RECEIPT_PARAMETERS) {
  SIGN_LAUNCH();
  const Source source = SOURCE;
  const Target target = TARGET;
  const uint tasks_of_column = rows / WIDTH >> PASS_LAYERS;
  const uint tasks = min(tasks_of_column, (uint)PASS_TASKS);
  const uint first_task = (uint)GROUP_ID * tasks;
  const uint column = first_task / tasks_of_column;
  if (transform_tasks(source, target, column, first_row, first_task % tasks_of_column,
                      ENTERS_GATE() ? tasks : 0, height, twiddles)) {
    atomic_min(report, first_column + column);
  }
  if (get_local_id(0) == 0) SIGN_RECEIPT(1);
  LEAVE_GATE();
}
