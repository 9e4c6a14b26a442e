// The CPU shape: one work-item streams through a chunk in vectors of 16.
#define WIDTH 16

#include "decide.cl"
#include "passes.cl"

INLINE Partial sum_chunk(__global const void* g, uint type, ulong start, uint length, bool squares,
                         float scale) {
  float16 sums[16];
  uint16 largest = 0;
  ROLLED for (uint segment = 0; segment < 16; ++segment) {
    sums[segment] = 256 * segment < length
                        ? sum_rows(g, type, start, length, 256 * segment, squares, scale, &largest)
                        : (float16)0;
  }
  const float16 sum16 = fold(sums);
  const float8 sum8 = sum16.lo + sum16.hi;
  const float4 sum4 = sum8.lo + sum8.hi;
  const float2 sum2 = sum4.lo + sum4.hi;
  const uint8 largest8 = max(largest.lo, largest.hi);
  const uint4 largest4 = max(largest8.lo, largest8.hi);
  const uint2 largest2 = max(largest4.lo, largest4.hi);
  return (Partial){sum2.x + sum2.y, max(largest2.x, largest2.y)};
}

KERNEL measure(TENSOR_PARAMETERS, __global const void* g, __global const ClipSettings* clip,
               __global Partial* partials, CHECK_PARAMETERS) {
  if (IS_CHECK_GROUP) {
    g = known->values;
    clip = &known->settings;
  }
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, known, IS_CHECK_GROUP);
  const TableRow t = chunk.tensor;
  const bool squares = clip->norm == kNormL2;
  Partial partial;
  // A second turn is for magnitudes whose squares would leave the range.
  for (int unit = 0;; unit = unit_exponent(partial.largest)) {
    const float scale = power_of_two(-unit);
    // With constant arguments, the usual case has no branch inside.
    partial = chunk.length == kChunk && t.g_type == kFloat32 && squares
                  ? sum_chunk(g, kFloat32, t.g, kChunk, true, scale)
                  : sum_chunk(g, t.g_type, t.g, chunk.length, squares, scale);
    if (partial.largest == 0 || unit == unit_exponent(partial.largest)) break;
  }
  put_partial(partial, partials + t.first_partial, CHECK_ARGUMENTS);
}
