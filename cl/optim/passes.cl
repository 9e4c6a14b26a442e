// The passes over memory. The shape defines scale_chunk, update_chunk and HELD_QUADS before it
// includes this, and the kernel `measure` afterwards.
#pragma once

#include "chunks.cl"
#include "formulas.cl"

// Ends the first pass, in one work-item of each work-group.
INLINE void put_partial(const Partial partial, __global Partial* to, CHECK_PARAMETERS) {
  if (!IS_CHECK_GROUP) {
    *to = partial;
  } else if (partial.sum == known->partial.sum && partial.largest == known->partial.largest) {
    SIGN_RECEIPT(1);
  }
}

KERNEL scale(TENSOR_PARAMETERS, __global const StepState* state, CHECK_PARAMETERS) {
  SIGN_LAUNCH();
  if (IS_CHECK_GROUP) state = &known->state;
  const Factor factor = state->factor;
  if (state->skip || (factor.first == 1 && factor.second == 1)) return;
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, CHECK_ARGUMENTS);
  ENTER_GATE();
  scale_chunk(ARRAY_OF(chunk.tensor, kArrayG, g), chunk.tensor.formats.g, chunk.length, factor);
  LEAVE_GATE();
  if (IS_CHECK_GROUP) check_known_values(kKnownG, kKnownP, CHECK_ARGUMENTS);
}

SMALL_KERNEL update(TENSOR_PARAMETERS, __global const ClipSettings* settings,
                    __global const StepState* state, __global const Progress* progress,
                    CHECK_PARAMETERS) {
  GROUP_SHARED uint4 held[HELD_QUADS];
  SIGN_LAUNCH();
  if (IS_CHECK_GROUP) {
    settings = &known->settings;
    progress = &known->progress;
    state = &known->state;
  }
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, CHECK_ARGUMENTS);
  const TableRow t = chunk.tensor;
  Arrays arrays;
  arrays.g = ARRAY_OF(t, kArrayG, g);
  arrays.p = ARRAY_OF(t, kArrayP, p);
  arrays.companion = ARRAY_OF(t, kArrayCompanion, companion);
  arrays.m = ARRAY_OF(t, kArrayM, m);
  arrays.v = ARRAY_OF(t, kArrayV, v);
  arrays.max_v = ARRAY_OF(t, kArrayMaxV, max_v);
  arrays.scales = (__global uchar*)ARRAY_OF(t, kArrayScales, scales);
  Rule rule;
  rule.group = ((__global const Group*)(settings + 1))[t.group];
  rule.progress = progress[t.tensor];
  rule.factor = state->factor;
  rule.noise = noise_of_step(rule.progress.steps) + chunk.start * NOISE_STRIDE;
  const bool has_work = ENTERS_GATE() && !state->skip;
  update_chunk(arrays, has_work ? chunk.length : 0, t.formats, rule, held);
  LEAVE_GATE();
  if (IS_CHECK_GROUP) check_known_values(kKnownP, kKnownArrays, CHECK_ARGUMENTS);
}
