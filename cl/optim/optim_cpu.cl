// The CPU shape: one work-item streams through a chunk in vectors of 16.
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
#define SCALE(i, n) \
  store(narrowed(clipped(widened(load(g, type, i, n), type), factor, 1), type), g, type, i, n)
  FOR_EACH_VECTOR(length, SCALE);
}

// A vector is one block. All loads come first, so that they overlap.
INLINE void update_vector(const Arrays a, const Formats f, const Rule rule, size_t i, uint n) {
  const uints lanes = (uints)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  __global uchar* const scales = a.scales + i / kBlock * 2;
  Elements e;
  e.g = load(a.g, f.g, i, n);
  e.p = load(a.p, f.p, i, n);
  e.companion = f.p != kFloat32 ? load(a.companion, f.companion, i, n) : (uints)0;
  e.m = load(a.m, f.moments, i, n);
  e.v = load(a.v, f.moments, i, n);
  e.max_v = f.amsgrad ? load(a.max_v, kFloat32, i, n) : (uints)0;
  if (f.moments == kInt8) {
    e.m = m_of_code(e.m, scales[0]);
    e.v = v_of_code(e.v, scales[1]);
  }

  adamw(&e, lanes + (uint)i, f, rule);

  if (f.moments == kInt8) {
    const uint m_scale = scale_of(largest_of(lanes < n ? e.m & 0x7fff : (uints)0));
    const uint v_scale = scale_of(largest_of(lanes < n ? e.v & 0x7fff : (uints)0));
    e.m = code_of_m(e.m, m_scale);
    e.v = code_of_v(e.v, v_scale);
    scales[0] = m_scale;
    scales[1] = v_scale;
  }
  store(e.m, a.m, f.moments, i, n);
  store(e.v, a.v, f.moments, i, n);
  if (f.amsgrad) store(e.max_v, a.max_v, kFloat32, i, n);
  store(e.p, a.p, f.p, i, n);
  if (has_companion(f)) store(e.companion, a.companion, f.companion, i, n);
}

#define HELD_QUADS 1  // This shape holds none back.

OUT_OF_LINE void update_chunk(const Arrays arrays, uint length, const Formats formats,
                              const Rule rule, __local uint4* held) {
#define UPDATE(i, n) update_vector(arrays, formats, rule, i, n)
  FOR_EACH_VECTOR(length, UPDATE);
}

#include "passes.cl"

// The sums down the 16 rows of the segment that begins at `first`.
INLINE floats sum_rows(__global const void* g, uint type, uint length, uint first, bool squares,
                       float scale, uints* largest) {
  floats terms[16];
  UNROLLED for (uint row = 0; row < 16; ++row) {
    const uint i = first + 16 * row;
    const uint n = length == kChunk ? WIDTH : min(sub_sat(length, i), (uint)WIDTH);
    terms[row] = term_of(widened(load(g, type, i, n), type), squares, scale, largest);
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
  return (Partial){sum2.x + sum2.y, largest_of(largest)};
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
      measure_chunk(ARRAY_OF(t, kArrayG, g), t.formats.g, chunk.length, clip->norm == kNormL2);
  LEAVE_GATE();
  put_partial(partial, partials + t.first_partial, CHECK_ARGUMENTS);
}
