// How the CPU shapes store a vector of 16 rows, where a column may end within it.
#pragma once

#include "../common/cpu_memory.cl"

OUT_OF_LINE void store_words(const uint* words, uint count, __global uint* to) {
  for (uint i = 0; i < count; ++i) to[i] = words[i];
}

// Only `count` rows exist, if that is less than 16.
INLINE void store_rows(uint16 x, uint count, __global uint* to) {
  if (count >= 16) {
    STORE_VECTOR(uint, 16, x, to);
  } else {
    const uint16 spilled = x;
    store_words((const uint*)&spilled, count, to);
  }
}
