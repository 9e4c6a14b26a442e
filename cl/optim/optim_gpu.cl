// The GPU shape: neighbouring work-items take neighbouring elements. GROUP divides 256.
#define WIDTH 1

#include "decide.cl"
#include "passes.cl"

INLINE Partial fold_shared(__local const Partial* from, uint stride) {
  float sums[16];
  uint largest = 0;
  UNROLLED for (uint i = 0; i < 16; ++i) {
    sums[i] = from[i * stride].sum;
    largest = max(largest, from[i * stride].largest);
  }
  return (Partial){fold(sums), largest};
}

// Every work-item returns the result.
INLINE Partial sum_chunk(__global const void* g, const Chunk chunk, bool squares, float scale,
                         __local Partial* shared) {
  const uint item = get_local_id(0);
  for (uint slot = item; slot < 256; slot += GROUP) {
    uint largest = 0;
    const float sum = sum_rows(g, chunk.tensor.g_type, chunk.tensor.g, chunk.length,
                               slot / 16 * 256 + slot % 16, squares, scale, &largest);
    shared[slot] = (Partial){sum, largest};
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint lane = item; lane < 16; lane += GROUP)
    shared[256 + lane] = fold_shared(shared + lane, 16);
  barrier(CLK_LOCAL_MEM_FENCE);
  return fold_shared(shared + 256, 1);
}

KERNEL measure(TENSOR_PARAMETERS, __global const void* g, __global const ClipSettings* clip,
               __global Partial* partials, CHECK_PARAMETERS) {
  __local Partial first[256 + 16], second[256 + 16];
  if (IS_CHECK_GROUP) {
    g = known->values;
    clip = &known->settings;
  }
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, known, IS_CHECK_GROUP);
  const bool squares = clip->norm == kNormL2;
  Partial partial = sum_chunk(g, chunk, squares, 1, first);
  // Again, if the squares may have left the range.
  const int unit = unit_exponent(partial.largest);
  if (unit != 0 && partial.largest != 0) {
    partial = sum_chunk(g, chunk, squares, power_of_two(-unit), second);
  }
  if (get_local_id(0) == 0) {
    put_partial(partial, partials + chunk.tensor.first_partial, CHECK_ARGUMENTS);
  }
}
