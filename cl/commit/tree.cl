// The Merkle tree above its leaves, and its openings.
//
// Node 1 is the root, and the children of node i are 2i and 2i + 1. So a level of `count` nodes
// begins at node `count`.
#pragma once

#include "../common/receipts.cl"
#include "../koalabear/poseidon2.cl"
#include "columns.cl"

LARGE_FUNCTION void compress_nodes(__global uint* nodes, ulong first, uint count,
                                   __constant Poseidon2Constants* constants, uint is_plonky3) {
  EACH_TASK(vector, (count + WIDTH - 1) / WIDTH) {
    const ulong node = first + vector * WIDTH;
    felts state[16];
    load_pairs(nodes + 2 * node * kDigestWords, count - vector * WIDTH, state);
    poseidon2(state, constants, is_plonky3);
    store_digests(state, count - vector * WIDTH, nodes + node * kDigestWords);
  }
}

KERNEL compress_level(__global uint* nodes, uint count, __constant Poseidon2Constants* constants,
                      uint is_plonky3, RECEIPT_PARAMETERS) {
  SIGN_LAUNCH();
  compress_nodes(nodes, count + GROUP_ID * GROUP_NODES, min(count, (uint)GROUP_NODES), constants,
                 is_plonky3);
  if (get_local_id(0) == 0) SIGN_RECEIPT(1);
}

// In these two, a work-group serves one of the report's rows.

// Copies the row's words, if it is one of the `rows` rows from `first_row`.
KERNEL gather_values(FROM_PARAMETERS, uint first_row, uint rows, uint columns,
                     __global uint* report, ulong values_offset, uint width, RECEIPT_PARAMETERS) {
  SIGN_LAUNCH();
  const Source source = SOURCE;
  const uint row = report[kReportRows + GROUP_ID];
  const bool is_inside = ENTERS_GATE();
  __global uint* const values = report + values_offset + GROUP_ID * width;
  EACH_TASK(column, is_inside && row - first_row < rows ? columns : 0) {
    values[column] = word_at(column_of(source, column), row);
  }
  if (get_local_id(0) == 0) SIGN_RECEIPT(1);
  LEAVE_GATE();
}

// Copies the row's leaf, its siblings from the lowest up, and the root.
KERNEL gather_paths(__global const uint* nodes, uint log_rows, __global uint* report,
                    ulong paths_offset, RECEIPT_PARAMETERS) {
  SIGN_LAUNCH();
  // The mask keeps a faulty device within the tree.
  const ulong leaf =
      ((ulong)1 << log_rows) + (report[kReportRows + GROUP_ID] & ((1u << log_rows) - 1));
  const uint words = (log_rows + 2) * kDigestWords;
  __global uint* const path = report + paths_offset + GROUP_ID * words;
  EACH_TASK(word, words) {
    const uint step = word / kDigestWords;
    const ulong node = step == 0 ? leaf : step > log_rows ? 1 : (leaf >> (step - 1)) ^ 1;
    path[word] = nodes[node * kDigestWords + word % kDigestWords];
  }
  if (get_local_id(0) == 0) SIGN_RECEIPT(1);
}
