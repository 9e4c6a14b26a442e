// Where the GPU shapes write a row of a trace.
#pragma once

#include "../common/macros.cl"

typedef struct {
  __global uint* row;
  ulong height;
} Sink;

INLINE void put(const Sink sink, uint column, uint value) {
  sink.row[column * sink.height] = value;
}

INLINE void put_state(const Sink sink, uint column, const uint* state) {
  UNROLLED for (uint i = 0; i < 16; ++i) put(sink, column + i, state[i]);
}
