// Checking the known tensor, which shared.h describes.
#pragma once

#include "../common/receipts.cl"
#include "numbers.cl"

#define CHECK_PARAMETERS __global KnownTensor *known, uint check_group, RECEIPT_PARAMETERS
#define CHECK_ARGUMENTS known, check_group, RECEIPT_ARGUMENTS

// A small error passes, since some devices round a division or a root less exactly than the host.
INLINE bool is_near(float value, float expected) {
  return fabs(value - expected) <= 0x1p-18f * fabs(expected);
}

// Signs once for each right value that this work-item wrote in the arrays from `first` up to `end`,
// and puts the old values back for the next launch.
INLINE void check_known_values(uint first, uint end, CHECK_PARAMETERS) {
  uint right = 0;
  for (uint array = first; array < end; ++array) {
    for (uint quad = get_local_id(0); quad < kKnownElements / 4; quad += GROUP) {
      const uint start = array * kKnownElements + 4 * quad;
      for (uint i = start; i < start + 4; ++i) {
        right += is_near(known->values[i], known->after[i]) ? 1 : 0;
        known->values[i] = known->before[i];
      }
    }
  }
  if (right != 0) SIGN_RECEIPT(right);
}
