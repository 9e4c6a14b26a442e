// The passes over memory. The shape defines scale_chunk and update_chunk before it includes this,
// and the kernel `measure` afterwards.
#pragma once

#include "chunks.cl"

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
  SIGN_LAUNCH();
  if (IS_CHECK_GROUP) {
    g = known->values;
    state = &known->state;
  }
  const Factor factor = state->factor;
  if (state->skip || (factor.first == 1 && factor.second == 1)) return;
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, CHECK_ARGUMENTS);
  ENTER_GATE();
  scale_chunk(locate(g, chunk.tensor.g), chunk.tensor.g_type, chunk.length, factor);
  LEAVE_GATE();
  if (IS_CHECK_GROUP) check_known_values(kKnownG, kKnownP, CHECK_ARGUMENTS);
}

KERNEL update(TENSOR_PARAMETERS, __global const void* g, __global float* p, __global float* m,
              __global float* v, __global float* max_v, __global void* p_copy,
              __global const ClipSettings* settings, __global const StepState* state,
              CHECK_PARAMETERS) {
  SIGN_LAUNCH();
  if (IS_CHECK_GROUP) {
    g = known->values;
    p = known->values;
    m = known->values;
    v = known->values;
    settings = &known->settings;
    state = &known->state;
  }
  if (state->skip) return;
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, CHECK_ARGUMENTS);
  const TableRow t = chunk.tensor;
  Arrays arrays;
  arrays.p = (__global float*)locate(p, t.p);
  arrays.m = (__global float*)locate(m, t.m);
  arrays.v = (__global float*)locate(v, t.v);
  arrays.max_v = (__global float*)locate(max_v, t.max_v);
  arrays.g = locate(g, t.g);
  arrays.p_copy = locate(p_copy, t.p_copy);
  ENTER_GATE();
  update_chunk(arrays, chunk, ((__global const Group*)(settings + 1))[t.group], state->factor);
  LEAVE_GATE();
  if (IS_CHECK_GROUP) check_known_values(kKnownP, kKnownArrays, CHECK_ARGUMENTS);
}
