// The GPU shape: neighbouring work-items take neighbouring quads of elements. GROUP divides 256.
#include "decide.cl"
#include "quads.cl"

// Visits the start of each of this work-item's runs of `size` elements.
#define FOR_MY_RUNS(i, size, length) \
  ROLLED for (uint i = (size) * get_local_id(0); i < (length); i += (size) * GROUP)

INLINE void scale_chunk(__global void* g, uint type, uint length, const Factor factor) {
  FOR_MY_RUNS(i, 4, length) {
    const uint n = quad_size(i, length);
    const bool is_whole = n == 4 && is_aligned(g, type);
    const Quad quad = load(g, type, i, n, is_whole);
    uint scaled[4];
    EACH(k) {
      const float value = widened(element_of(quad, type, k), type);
      scaled[k] = narrowed(clipped(value, factor, 1), type);
    }
    store(scaled, g, type, i, n, is_whole);
  }
}

// New 8-bit moments wait in local memory until their block's largest is known. Each word has v's
// bfloat16 above m's.
#define HELD_QUADS (kChunk / 4)

INLINE void update_quad(const Arrays a, const Formats f, const Rule rule, uint i, uint n,
                        bool is_whole, __local uint4* held) {
  const Quad absent = quad_of(0, 0, 0, 0);
  // Gradients alone are often off alignment, since frameworks pack them into buckets.
  const Quad old_g = load(a.g, f.g, i, n, is_whole && is_aligned(a.g, f.g));
  const Quad old_p = load(a.p, f.p, i, n, is_whole);
  const Quad old_companion =
      f.p != kFloat32 ? load(a.companion, f.companion, i, n, is_whole) : absent;
  const Quad old_m = load(a.m, f.moments, i, n, is_whole);
  const Quad old_v = load(a.v, f.moments, i, n, is_whole);
  const Quad old_max_v = f.amsgrad ? load(a.max_v, kFloat32, i, n, is_whole) : absent;
  const uint m_scale = f.moments == kInt8 ? a.scales[i / kBlock * 2] : 0;
  const uint v_scale = f.moments == kInt8 ? a.scales[i / kBlock * 2 + 1] : 0;

  uint p[4], companion[4], m[4], v[4], max_v[4];
  EACH(k) {
    Elements e;
    e.g = element_of(old_g, f.g, k);
    e.p = element_of(old_p, f.p, k);
    e.companion = element_of(old_companion, f.companion, k);
    e.m = element_of(old_m, f.moments, k);
    e.v = element_of(old_v, f.moments, k);
    e.max_v = element_of(old_max_v, kFloat32, k);
    if (f.moments == kInt8) {
      e.m = m_of_code(e.m, m_scale);
      e.v = v_of_code(e.v, v_scale);
    }
    adamw(&e, i + k, f, rule);
    p[k] = e.p;
    companion[k] = e.companion;
    m[k] = e.m;
    v[k] = e.v;
    max_v[k] = e.max_v;
  }
  store(p, a.p, f.p, i, n, is_whole);
  if (has_companion(f)) store(companion, a.companion, f.companion, i, n, is_whole);
  if (f.amsgrad) store(max_v, a.max_v, kFloat32, i, n, is_whole);
  if (f.moments == kInt8) {
    uint both[4];
    EACH(k) both[k] = k < n ? v[k] << 16 | m[k] : 0;
    held[i / 4] = packed(both, kFloat32);
  } else {
    store(m, a.m, f.moments, i, n, is_whole);
    store(v, a.v, f.moments, i, n, is_whole);
  }
}

INLINE void update_quads(const Arrays a, uint length, bool is_whole, const Formats f,
                         const Rule rule, __local uint4* held) {
  FOR_MY_RUNS(i, 4, length) {
    update_quad(a, f, rule, i, is_whole ? 4 : quad_size(i, length), is_whole, held);
  }
}

INLINE void encode_blocks(const Arrays a, uint length, bool is_whole, __local const uint4* held) {
  FOR_MY_RUNS(first, kBlock, length) {
    uint moments[kBlock];
    EACH(quad) {
      const uint i = first + 4 * quad;
      const Quad both = is_whole || i < length ? held[i / 4] : quad_of(0, 0, 0, 0);
      EACH(k) moments[4 * quad + k] = element_of(both, kFloat32, k);
    }
    uint largest_m = 0, largest_v = 0;
    UNROLLED for (uint k = 0; k < kBlock; ++k) {
      largest_m = max(largest_m, moments[k] & 0x7fff);
      largest_v = max(largest_v, (moments[k] >> 16) & 0x7fff);
    }
    EACH(quad) {
      const uint i = first + 4 * quad;
      uint m[4], v[4];
      EACH(k) m[k] = code_of_m(moments[4 * quad + k] & 0xffff, scale_of(largest_m));
      EACH(k) v[k] = code_of_v(moments[4 * quad + k] >> 16, scale_of(largest_v));
      store(m, a.m, kInt8, i, quad_size(i, length), is_whole);
      store(v, a.v, kInt8, i, quad_size(i, length), is_whole);
    }
    a.scales[first / kBlock * 2] = (uchar)scale_of(largest_m);
    a.scales[first / kBlock * 2 + 1] = (uchar)scale_of(largest_v);
  }
}

INLINE bool are_same(const Formats a, const Formats b) {
  return a.g == b.g && a.p == b.p && a.companion == b.companion && a.moments == b.moments &&
         a.amsgrad == b.amsgrad;
}

// The usual formats get loops of their own, in which nothing has to be tested.
INLINE void update_chunk(const Arrays a, uint length, const Formats f, const Rule rule,
                         __local uint4* held) {
  const Formats plain = {kFloat32, kFloat32, kFloat32, kFloat32, 0};
  const Formats mixed = {kBfloat16, kBfloat16, kInt16, kFloat32, 0};
  const Formats halved = {kBfloat16, kBfloat16, kInt16, kBfloat16, 0};
  const Formats smallest = {kBfloat16, kBfloat16, kInt8, kInt8, 0};
  const bool is_whole = length % kBlock == 0 && is_aligned(a.p, f.p) &&
                        is_aligned(a.companion, f.companion) && is_aligned(a.m, f.moments) &&
                        is_aligned(a.v, f.moments) && is_aligned(a.max_v, kFloat32);
  if (is_whole && are_same(f, plain)) {
    update_quads(a, length, true, plain, rule, held);
  } else if (is_whole && are_same(f, mixed)) {
    update_quads(a, length, true, mixed, rule, held);
  } else if (is_whole && are_same(f, halved)) {
    update_quads(a, length, true, halved, rule, held);
  } else if (is_whole && are_same(f, smallest)) {
    update_quads(a, length, true, smallest, rule, held);
  } else {
    update_quads(a, length, is_whole, f, rule, held);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (f.moments == kInt8 && is_whole) encode_blocks(a, length, true, held);
  if (f.moments == kInt8 && !is_whole) encode_blocks(a, length, false, held);
}

#include "passes.cl"
#include "sum_gpu.cl"
