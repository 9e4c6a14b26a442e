// The passes over memory, for both shapes. A work-group takes one chunk of one tensor; each of its
// GROUP work-items takes WIDTH elements at a time.
#pragma once

#include "elements.cl"
#include "known.cl"

#define TENSOR_PARAMETERS __global const TableRow *table, uint first_tensor, uint tensor_count

typedef struct {
  TableRow tensor;  // With offsets moved to the chunk's start.
  uint length;
} Chunk;

// The tensor that has this chunk of the launch.
INLINE __global const TableRow* find_tensor(__global const TableRow* tensors, uint count,
                                            ulong chunk) {
  while (count > 1) {
    const uint lower = count / 2;
    if (tensors[lower].first_chunk <= chunk) tensors += lower;
    count -= lower;
  }
  return tensors;
}

INLINE Chunk my_chunk(TENSOR_PARAMETERS, __global const KnownTensor* known, bool checks) {
  const ulong chunk = checks ? 0 : get_group_id(0);
  TableRow t =
      *find_tensor(checks ? &known->row : table + first_tensor, checks ? 1 : tensor_count, chunk);
  const ulong index = chunk - t.first_chunk;
  const ulong start = index * kChunk;
  t.first_partial += index;
  t.p += start;
  t.g += start;
  t.m += start;
  t.v += start;
  t.max_v += start;
  t.p_copy += start;
  return (Chunk){t, (uint)min(t.count - start, (ulong)kChunk)};
}

// Calls VISIT(i, n) for this work-item's share of a chunk. `n` is a constant except in the tail.
#define FOR_MY_SHARE(length, VISIT)                                    \
  do {                                                                 \
    uint i = get_local_id(0) * WIDTH;                                  \
    for (; i + WIDTH <= (length); i += GROUP * WIDTH) VISIT(i, WIDTH); \
    if (i < (length)) VISIT(i, (length) - i);                          \
  } while (false)

// The order of additions is part of the result: see SumOfChunk in lib/optim/reference.cpp.
INLINE floats fold(floats* terms) {
  UNROLLED for (uint i = 0; i < 8; ++i) terms[i] += terms[i + 8];
  UNROLLED for (uint i = 0; i < 4; ++i) terms[i] += terms[i + 4];
  return (terms[0] + terms[2]) + (terms[1] + terms[3]);
}

// The sum over a segment's 16 rows of 16, for WIDTH lanes from `lane`.
INLINE floats sum_rows(__global const void* g, uint type, ulong start, uint length, uint lane,
                       bool squares, float scale, uints* largest) {
  floats terms[16];
  UNROLLED for (uint row = 0; row < 16; ++row) {
    const uint i = lane + 16 * row;
    const uint n = length == kChunk ? WIDTH : min(sub_sat(length, i), (uint)WIDTH);
    const uints bits = magnitude_bits(load_any(g, type, start + i, n));
    *largest = max(*largest, bits);
    const floats scaled = VECTOR(as_float)(bits) * scale;
    terms[row] = squares ? scaled * scaled : scaled;
  }
  return fold(terms);
}

// Ends the first pass, in one work-item of each work-group.
INLINE void put_partial(const Partial partial, __global Partial* to, CHECK_PARAMETERS) {
  if (!IS_CHECK_GROUP) {
    *to = partial;
  } else if (partial.sum == known->partial.sum && partial.largest == known->partial.largest) {
    SIGN_RECEIPT(1);
  }
}

KERNEL scale(TENSOR_PARAMETERS, __global void* g, __global const StepState* state,
             CHECK_PARAMETERS) {
  if (IS_CHECK_GROUP) {
    g = known->values;
    state = &known->state;
  }
  const Factor factor = state->factor;
  if (state->skip || (factor.first == 1 && factor.second == 1)) return;
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, known, IS_CHECK_GROUP);
  const TableRow t = chunk.tensor;
#define SCALE(i, n)                                                                        \
  store_any(load_any(g, t.g_type, t.g + i, n) * factor.first * factor.second, g, t.g_type, \
            t.g + i, n)
  FOR_MY_SHARE(chunk.length, SCALE);
  if (IS_CHECK_GROUP) check_known_values(kKnownG, kKnownP, CHECK_ARGUMENTS);
}

typedef struct {
  __global float *p, *m, *v, *max_v;
  __global const void* g;
  __global void* p_copy;
} Arrays;

// PyTorch's operations, in PyTorch's order. All loads come first, so that they overlap.
INLINE void adamw(Arrays a, const TableRow t, const Group h, Factor factor, uint i, uint n) {
  const floats g = load_any(a.g, t.g_type, t.g + i, n) * factor.first * (factor.second * h.sign);
  floats p = load_float(a.p + t.p + i, n);
  floats m = load_float(a.m + t.m + i, n);
  floats v = load_float(a.v + t.v + i, n);
  const floats old_max_v = t.amsgrad ? load_float(a.max_v + t.max_v + i, n) : (floats)0;

  m = h.one_minus_beta1.hi < 0.5f ? m + h.one_minus_beta1.hi * (g - m) : g - h.beta1 * (g - m);
  v = h.beta2 * v + h.one_minus_beta2.hi * g * g;
  store_float(m, a.m + t.m + i, n);
  store_float(v, a.v + t.v + i, n);
  if (t.amsgrad) {
    v = old_max_v > v || old_max_v != old_max_v ? old_max_v : v;
    store_float(v, a.max_v + t.max_v + i, n);
  }
  p = p * h.decay - h.step_size * (m / (sqrt(v) * h.root_correction + h.eps));
  store_float(p, a.p + t.p + i, n);
  if (t.copy_type != kFloat32) store_any(p, a.p_copy, t.copy_type, t.p_copy + i, n);
}

KERNEL update(TENSOR_PARAMETERS, __global const void* g, __global float* p, __global float* m,
              __global float* v, __global float* max_v, __global void* p_copy,
              __global const ClipSettings* settings, __global const StepState* state,
              CHECK_PARAMETERS) {
  if (IS_CHECK_GROUP) {
    g = known->values;
    p = known->values;
    m = known->values;
    v = known->values;
    settings = &known->settings;
    state = &known->state;
  }
  if (state->skip) return;
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, known, IS_CHECK_GROUP);
  const Group group = ((__global const Group*)(settings + 1))[chunk.tensor.group];
  const Factor factor = state->factor;
  const Arrays arrays = {.p = p, .m = m, .v = v, .max_v = max_v, .g = g, .p_copy = p_copy};
#define UPDATE(i, n) adamw(arrays, chunk.tensor, group, factor, i, n)
  FOR_MY_SHARE(chunk.length, UPDATE);
  if (IS_CHECK_GROUP) check_known_values(kKnownP, kKnownArrays, CHECK_ARGUMENTS);
}
