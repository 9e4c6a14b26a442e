// Finds the first bad record, for both shapes. A work-item takes `each` records.
#pragma once

#include "../koalabear/field.cl"
#include "parameters.cl"

KERNEL check(RECORD_PARAMETERS, uint each, __global uint* first_bad, RECEIPT_PARAMETERS) {
  SIGN_LAUNCH();
  ENTER_GATE();
  __global const Layout* const layout = layouts + which;
  const uint words = layout->record_words;
  const uint selector = layout->selector_mask != 0 ? layout->selector_word : words;
  const ulong first = ITEM_ID * each;
  for (ulong index = first; index < min(first + each, count); ++index) {
    __global const uint* const record = records + records_offset + index * words;
    uint largest = 0;
    for (uint w = 0; w < words; ++w) largest = max(largest, w != selector ? record[w] : 0);
    if (largest >= PRIME ||
        (record[layout->selector_word] & layout->selector_mask) > layout->largest_selector) {
      atomic_min(first_bad, (uint)index);
      break;
    }
  }
  LEAVE_GATE();
}

// Copies a record out, so that the host can examine it even if it may not read the buffer.
KERNEL fetch(__global const uint* records, ulong offset, uint words, __global uint* to,
             RECEIPT_PARAMETERS) {
  SIGN_LAUNCH();
  ENTER_GATE();
  for (uint w = get_local_id(0); w < words; w += GROUP) to[w] = records[offset + w];
  LEAVE_GATE();
}
