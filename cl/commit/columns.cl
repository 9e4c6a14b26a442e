// How the kernels are given columns: of the client's cells, or of a codeword in the making.
#pragma once

#include "../koalabear/field.cl"
#include "shared.h"

// Columns of 2^log_height words follow one another from `offset`. Only `count` words exist, and the
// rest are read as zeros. A column repeats below its last row.
#define FROM_PARAMETERS \
  __global const uint *from, ulong from_offset, uint from_log_height, ulong from_count
#define TO_PARAMETERS __global uint *to, ulong to_offset, uint to_log_height

typedef struct {
  __global const uint* words;
  uint log_height;
  ulong count;
} Source;

typedef struct {
  __global uint* words;
  uint log_height;
} Target;

#define SOURCE {from + from_offset, from_log_height, from_count}
#define TARGET {to + to_offset, to_log_height}

typedef struct {
  __global const uint* words;
  uint last_row;  // Also the mask for a row's number.
  uint count;
} Column;

INLINE Column column_of(const Source source, uint index) {
  const ulong start = (ulong)index << source.log_height;
  const uint height = 1u << source.log_height;
  return (Column){source.words + start, height - 1, (uint)min(source.count - start, (ulong)height)};
}

INLINE uint word_at(const Column column, uint row) {
  return (row & column.last_row) < column.count ? column.words[row & column.last_row] : 0;
}

INLINE __global uint* place_of(const Target target, uint column, uint row) {
  return target.words + ((ulong)column << target.log_height) +
         (row & ((1u << target.log_height) - 1));
}
