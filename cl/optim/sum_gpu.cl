// The GPU shape's first pass. A chunk is 16 segments, each of 16 rows of 16 lanes. It is folded
// down the rows, then across the segments, and then across the lanes.
#pragma once

#include "passes.cl"
#include "quads.cl"

typedef struct {
  float quarters[16][4][16];  // By segment, row modulo 4, and lane.
  uint largests[256];
  float segments[16][16];
  Partial lanes[16];
} Sums;

// The first two steps of fold(): a slot adds up every fourth row of a segment, for four lanes.
// `is_whole` says that the chunk is full and aligned.
INLINE void sum_quarters(__global const void* g, uint type, uint length, bool is_whole,
                         bool squares, float scale, __local Sums* sums) {
  for (uint slot = get_local_id(0); slot < 256; slot += GROUP) {
    const uint segment = slot / 16, row = slot / 4 % 4, lane = slot % 4 * 4;
    float terms[16];
    uint largest = 0;
    EACH(turn) {
      const uint i = 256 * segment + 16 * (row + 4 * turn) + lane;
      const Quad quad = load(g, type, i, quad_size(i, length), is_whole);
      EACH(k) {
        const float value = widened(element_of(quad, type, k), type);
        terms[4 * turn + k] = term_of(value, squares, scale, &largest);
      }
    }
    EACH(k) {
      sums->quarters[segment][row][lane + k] =
          (terms[k] + terms[8 + k]) + (terms[4 + k] + terms[12 + k]);
    }
    sums->largests[slot] = largest;
  }
}

INLINE void fold_segments(__local Sums* sums, uint lane) {
  float terms[16];
  uint largest = 0;
  UNROLLED for (uint segment = 0; segment < 16; ++segment) {
    terms[segment] = sums->segments[segment][lane];
    largest = max(largest, sums->largests[16 * segment + lane]);
  }
  sums->lanes[lane].sum = fold(terms);
  sums->lanes[lane].largest = largest;
}

INLINE void fold_lanes(__local const Sums* sums, Partial* result) {
  float terms[16];
  uint largest = 0;
  UNROLLED for (uint lane = 0; lane < 16; ++lane) {
    terms[lane] = sums->lanes[lane].sum;
    largest = max(largest, sums->lanes[lane].largest);
  }
  result->sum = fold(terms);
  result->largest = largest;
}

// Finishes what sum_quarters began, and gives every work-item the result. Returning it would make
// Oclgrind 21 meet an intrinsic that it lacks.
INLINE void fold_chunk(__local Sums* sums, Partial* result) {
  const uint item = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint slot = item; slot < 256; slot += GROUP) {
    const uint segment = slot / 16, lane = slot % 16;
#define QUARTER(row) sums->quarters[segment][row][lane]
    sums->segments[segment][lane] = (QUARTER(0) + QUARTER(2)) + (QUARTER(1) + QUARTER(3));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint lane = item; lane < 16; lane += GROUP) fold_segments(sums, lane);
  barrier(CLK_LOCAL_MEM_FENCE);
  fold_lanes(sums, result);
}

KERNEL measure(TENSOR_PARAMETERS, __global const ClipSettings* clip, __global Partial* partials,
               CHECK_PARAMETERS) {
  GROUP_SHARED Sums sums;
  if (IS_CHECK_GROUP) clip = &known->settings;
  Chunk chunk = my_chunk(table, first_tensor, tensor_count, CHECK_ARGUMENTS);
  const uint type = chunk.tensor.formats.g;
  const bool squares = clip->norm == kNormL2;
  __global const void* const g = ARRAY_OF(chunk.tensor, kArrayG, g);
  if (!ENTERS_GATE()) chunk.length = 0;
  if (chunk.length != kChunk || !is_aligned(g, type)) {
    sum_quarters(g, type, chunk.length, false, squares, 1, &sums);
  } else if (type == kFloat32) {
    sum_quarters(g, kFloat32, kChunk, true, squares, 1, &sums);
  } else if (type == kFloat16) {
    sum_quarters(g, kFloat16, kChunk, true, squares, 1, &sums);
  } else {
    sum_quarters(g, kBfloat16, kChunk, true, squares, 1, &sums);
  }
  Partial partial;
  fold_chunk(&sums, &partial);
  // If the squares may have overflowed or underflowed, the chunk is summed again in other units.
  const int unit = unit_exponent(partial.largest);
  if (unit != 0 && partial.largest != 0) {
    sum_quarters(g, type, chunk.length, false, squares, power_of_two(-unit), &sums);
    fold_chunk(&sums, &partial);
  }
  LEAVE_GATE();
  SIGN_LAUNCH();  // Signing at the start would make nvcc spill a register for sm_86.
  if (get_local_id(0) == 0) {
    put_partial(partial, partials + chunk.tensor.first_partial, CHECK_ARGUMENTS);
  }
}
