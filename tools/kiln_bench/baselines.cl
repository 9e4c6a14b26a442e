// What Kiln's kernels are measured against. A work-item takes RUN vectors of WIDTH words: on a CPU
// a long run of wide ones, on a GPU one.
#include "../../cl/common/macros.cl"

#define ROTATE_32 rotate
#include "../../cl/post/chacha.cl"

typedef PASTE(float, WIDTH) floats;

#define FOR_MY_VECTORS(i, count) \
  for (ulong i = get_global_id(0) * RUN, end = min(i + RUN, count / WIDTH); i < end; ++i)

// The memory traffic of a norm, and then of an AdamW step, with almost no arithmetic.
__kernel void stream_in(ulong count, __global floats* g) {
  floats any = 0;
  FOR_MY_VECTORS(i, count)
  any = PASTE(as_float, WIDTH)(PASTE(as_uint, WIDTH)(any) | PASTE(as_uint, WIDTH)(g[i]));
  if (all(any == 12345.0f)) *g = any;
}

__kernel void stream_through(ulong count, __global floats* restrict p,
                             __global const floats* restrict g, __global floats* restrict m,
                             __global floats* restrict v) {
  FOR_MY_VECTORS(i, count) {
    const floats gradient = g[i];
    p[i] += gradient;
    m[i] += gradient;
    v[i] += gradient * gradient;
  }
}

__kernel void copy(ulong count, __global const floats* restrict from,
                   __global floats* restrict to) {
  FOR_MY_VECTORS(i, count) to[i] = from[i];
}

// The labels' arithmetic, with no table. The result depends on every word of every mix.
__kernel void mixes(uint count, __global uint* results) {
  uint x[32];
  UNROLLED for (uint i = 0; i < 32; ++i) x[i] = get_global_id(0) * 32 + i;
  ROLLED for (uint left = count; left != 0; --left) mix_block(x);
  results[get_global_id(0)] = x[31];
}

// SP1's design for a trace: zero-fill, and then a work-item for each row. A kernel is compiled for
// each size of record and row, as SP1's are, and here only copies.
__kernel void zero(ulong count, __global floats* to) { FOR_MY_VECTORS(i, count) to[i] = 0; }

#define ROWS(words, width)                                                                  \
  __kernel void rows_##words##_##width(ulong height, __global const uint* restrict records, \
                                       __global uint* restrict trace) {                     \
    const ulong row = get_global_id(0);                                                     \
    if (row >= height) return;                                                              \
    UNROLLED for (uint c = 0; c < width; ++c) trace[c * height + row] =                     \
        records[row * words + c % words];                                                   \
  }

// clang-format off
ROWS(11, 10) ROWS(4, 4) ROWS(5, 8) ROWS(3, 3) ROWS(12, 12) ROWS(7, 8) ROWS(5, 5) ROWS(13, 10)
ROWS(32, 16) ROWS(8, 8) ROWS(20, 15) ROWS(48, 49)
    // clang-format on
