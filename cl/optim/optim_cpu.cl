// The CPU shape: one work-item streams through a chunk in vectors of 16.
#include "chunks.cl"
#include "decide.cl"
#include "elements.cl"

// Calls VISIT(i, n) for each vector of a chunk. `n` is a constant except in the tail.
#define FOR_EACH_VECTOR(length, VISIT)                         \
  do {                                                         \
    size_t i = 0;                                              \
    for (; i + WIDTH <= (length); i += WIDTH) VISIT(i, WIDTH); \
    if (i < (length)) VISIT(i, (length) - i);                  \
  } while (false)

OUT_OF_LINE void scale_chunk(__global void* g, uint type, uint length, const Factor factor) {
#define SCALE(i, n) store_any(clipped(load_any(g, type, i, n), factor, 1), g, type, i, n)
  FOR_EACH_VECTOR(length, SCALE);
}

// All loads come first, so that they overlap.
INLINE void adamw(const Arrays a, const TableRow t, const Group h, const Factor factor, size_t i,
                  uint n) {
  const floats g = clipped(load_any(a.g, t.g_type, i, n), factor, h.sign);
  floats p = load_float(a.p + i, n);
  floats m = load_float(a.m + i, n);
  floats v = load_float(a.v + i, n);
  const floats max_v = t.amsgrad ? load_float(a.max_v + i, n) : (floats)0;

  m = next_m(m, g, h);
  v = next_v(v, g, h);
  store_float(m, a.m + i, n);
  store_float(v, a.v + i, n);
  if (t.amsgrad) {
    v = next_max_v(max_v, v);
    store_float(v, a.max_v + i, n);
  }
  p = next_p(p, m, v, h);
  store_float(p, a.p + i, n);
  if (t.copy_type != kFloat32) store_any(p, a.p_copy, t.copy_type, i, n);
}

OUT_OF_LINE void update_chunk(const Arrays arrays, const Chunk chunk, const Group group,
                              const Factor factor) {
#define UPDATE(i, n) adamw(arrays, chunk.tensor, group, factor, i, n)
  FOR_EACH_VECTOR(chunk.length, UPDATE);
}

#include "passes.cl"

// The sums down the 16 rows of the segment that begins at `first`.
INLINE floats sum_rows(__global const void* g, uint type, uint length, uint first, bool squares,
                       float scale, uints* largest) {
  floats terms[16];
  UNROLLED for (uint row = 0; row < 16; ++row) {
    const uint i = first + 16 * row;
    const uint n = length == kChunk ? WIDTH : min(sub_sat(length, i), (uint)WIDTH);
    terms[row] = term_of(load_any(g, type, i, n), squares, scale, largest);
  }
  return fold(terms);
}

INLINE Partial sum_chunk(__global const void* g, uint type, uint length, bool squares,
                         float scale) {
  float16 sums[16];
  uint16 largest = 0;
  ROLLED for (uint segment = 0; segment < 16; ++segment) {
    sums[segment] = 256 * segment < length
                        ? sum_rows(g, type, length, 256 * segment, squares, scale, &largest)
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

OUT_OF_LINE Partial measure_chunk(__global const void* g, uint type, uint length, bool squares) {
  // If the squares may have overflowed or underflowed, the chunk is summed again in other units.
  for (int unit = 0;;) {
    const float scale = power_of_two(-unit);
    // With constant arguments, the usual case has no branch inside.
    const Partial partial = length == kChunk && type == kFloat32 && squares
                                ? sum_chunk(g, kFloat32, kChunk, true, scale)
                                : sum_chunk(g, type, length, squares, scale);
    if (partial.largest == 0 || unit == unit_exponent(partial.largest)) return partial;
    unit = unit_exponent(partial.largest);
  }
}

KERNEL measure(TENSOR_PARAMETERS, __global const ClipSettings* clip, __global Partial* partials,
               CHECK_PARAMETERS) {
  SIGN_LAUNCH();
  if (IS_CHECK_GROUP) clip = &known->settings;
  const Chunk chunk = my_chunk(table, first_tensor, tensor_count, CHECK_ARGUMENTS);
  const TableRow t = chunk.tensor;
  ENTER_GATE();
  const Partial partial =
      measure_chunk(ARRAY_OF(t, kArrayG, g), t.g_type, chunk.length, clip->norm == kNormL2);
  LEAVE_GATE();
  put_partial(partial, partials + t.first_partial, CHECK_ARGUMENTS);
}
