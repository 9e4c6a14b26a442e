// What the kernels of both shapes take, and the rows that they leave for the host's audit.
#pragma once

#include "../common/receipts.cl"
#include "../koalabear/shared.h"
#include "shared.h"

// Offsets are in words.
#define RECORD_PARAMETERS                                                                          \
  __global const uint *records, ulong records_offset, ulong count, __global const Layout *layouts, \
      uint which

// A work-group writes `rows` rows of every column.
#define TRACE_PARAMETERS                                                                  \
  RECORD_PARAMETERS, __global uint *output, ulong output_offset, ulong height, uint rows, \
      ulong drawn_row, uint samples_offset, RECEIPT_PARAMETERS

#define RECURSION_PARAMETERS __constant Poseidon2Constants *round_constants, TRACE_PARAMETERS

// Copies the sampled rows that this work-group has written into the ledger, and signs for each.
// Call it once those rows are visible to all of its work-items.
INLINE void take_samples(__global const uint* records, ulong count, __global const Layout* layout,
                         __global const uint* trace, ulong height, uint rows, ulong drawn_row,
                         uint samples_offset, RECEIPT_PARAMETERS) {
  const uint record_words = layout->record_words;
  const uint width = layout->width;
  ROLLED for (uint sample = 0; sample < kSampledRows; ++sample) {
    const ulong row = sample == 0 ? drawn_row : sub_sat(count, (ulong)1);
    if (row - GROUP_ID * rows >= rows) continue;
    __global uint* const to = ledger + samples_offset + sample * (record_words + width);
    for (uint w = get_local_id(0); w < record_words; w += GROUP) {
      to[w] = row < count ? records[row * record_words + w] : 0;
    }
    for (uint c = get_local_id(0); c < width; c += GROUP)
      to[record_words + c] = trace[c * height + row];
    if (get_local_id(0) == 0) SIGN_RECEIPT(1);
  }
}

#define TAKE_SAMPLES()                                                                           \
  take_samples(records + records_offset, count, layouts + which, output + output_offset, height, \
               rows, drawn_row, samples_offset, RECEIPT_ARGUMENTS)
