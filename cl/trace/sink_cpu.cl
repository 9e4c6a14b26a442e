// Where the CPU shapes write 16 rows of a trace.
#pragma once

#include "../koalabear/store_cpu.cl"

typedef struct {
  __global uint* row;
  ulong height;
  uint rows;     // How many of the 16 exist.
  bool streams;  // All 16 rows exist, and are aligned.
} Sink;

// Streaming spares memory the reads of lines that are about to be overwritten. It pays only for a
// trace that would not stay in the cache.
INLINE Sink sink_at(__global uint* trace, ulong height, uint width, ulong row) {
  const bool aligned = (size_t)trace % 64 == 0 && height % 16 == 0;
  return (Sink){trace + row, height, (uint)min(height - row, 16UL),
                aligned && height * width >= 1 << 21};
}

INLINE void put(const Sink sink, uint column, uint16 values) {
  __global uint* const to = sink.row + column * sink.height;
  if (sink.streams) {
    STREAM(values, (__global uint16*)to);
  } else {
    store_rows(values, sink.rows, to);
  }
}

// Writes sixteen columns. One branch for them all compiles far faster than a branch for each.
INLINE void put_state(const Sink sink, uint column, const uint16* state) {
  __global uint* const to = sink.row + column * sink.height;
  if (sink.streams) {
    UNROLLED for (uint i = 0; i < 16; ++i)
        STREAM(state[i], (__global uint16*)(to + i * sink.height));
    return;
  }
  uint16 spilled[16];
  UNROLLED for (uint i = 0; i < 16; ++i) spilled[i] = state[i];
  ROLLED for (uint i = 0; i < 16; ++i) put(sink, column + i, spilled[i]);
}
