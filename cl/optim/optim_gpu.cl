// The GPU shape: neighbouring work-items take neighbouring quads of elements. GROUP divides 256.
//
// Each function that loops over memory is called with its type as a constant, so that no loop has
// to test it.
#include "decide.cl"
#include "quads.cl"

// Calls VISIT(i, n) for this work-item's share of a chunk: quads, and then single elements.
#define FOR_MY_SHARE(length, has_quads, VISIT)                                       \
  do {                                                                               \
    const uint item = get_local_id(0);                                               \
    const uint end_of_quads = (has_quads) ? (length) / 4 * 4 : 0;                    \
    ROLLED for (uint i = 4 * item; i < end_of_quads; i += 4 * GROUP) VISIT(i, 4);    \
    ROLLED for (uint i = end_of_quads + item; i < (length); i += GROUP) VISIT(i, 1); \
  } while (false)

INLINE void scale_elements(__global void* g, uint type, const Factor factor, uint i, uint n) {
  float values[4];
  load(values, g, type, i, n);
  EACH(k, n) values[k] = clipped(values[k], factor, 1);
  store(values, g, type, i, n);
}

INLINE void scale_share(__global void* g, uint type, uint length, const Factor factor) {
#define SCALE(i, n) scale_elements(g, type, factor, i, n)
  FOR_MY_SHARE(length, is_aligned(g, type), SCALE);
}

INLINE void scale_chunk(__global void* g, uint type, uint length, const Factor factor) {
  if (type == kFloat32) scale_share(g, kFloat32, length, factor);
  if (type == kFloat16) scale_share(g, kFloat16, length, factor);
  if (type == kBfloat16) scale_share(g, kBfloat16, length, factor);
}

// All loads come first, so that they overlap.
INLINE void adamw(const Arrays a, uint g_type, bool amsgrad, const Group h, const Factor factor,
                  uint i, uint n) {
  float g[4], p[4], m[4], v[4], max_v[4];
  load(g, a.g, g_type, i, n);
  load(p, a.p, kFloat32, i, n);
  load(m, a.m, kFloat32, i, n);
  load(v, a.v, kFloat32, i, n);
  if (amsgrad) load(max_v, a.max_v, kFloat32, i, n);

  EACH(k, n) {
    g[k] = clipped(g[k], factor, h.sign);
    m[k] = next_m(m[k], g[k], h);
    v[k] = next_v(v[k], g[k], h);
  }
  store(m, a.m, kFloat32, i, n);
  store(v, a.v, kFloat32, i, n);
  if (amsgrad) {
    EACH(k, n) v[k] = next_max_v(max_v[k], v[k]);
    store(v, a.max_v, kFloat32, i, n);
  }
  EACH(k, n) p[k] = next_p(p[k], m[k], v[k], h);
  store(p, a.p, kFloat32, i, n);
}

INLINE void update_share(const Arrays a, uint g_type, const Chunk chunk, bool has_quads,
                         const Group h, const Factor factor) {
#define UPDATE(i, n) adamw(a, g_type, chunk.tensor.amsgrad, h, factor, i, n)
  FOR_MY_SHARE(chunk.length, has_quads, UPDATE);
}

INLINE void copy_elements(const Arrays a, uint type, uint i, uint n) {
  float p[4];
  load(p, a.p, kFloat32, i, n);
  store(p, a.p_copy, type, i, n);
}

// A work-item reads back only what it has just written, which is still in the cache.
INLINE void copy_share(const Arrays a, uint type, uint length, bool has_quads) {
#define COPY(i, n) copy_elements(a, type, i, n)
  FOR_MY_SHARE(length, has_quads, COPY);
}

INLINE void update_chunk(const Arrays a, const Chunk chunk, const Group h, const Factor factor) {
  const uint g_type = chunk.tensor.g_type, copy_type = chunk.tensor.copy_type;
  const bool has_quads = is_aligned(a.g, g_type) && is_aligned(a.p, kFloat32) &&
                         is_aligned(a.m, kFloat32) && is_aligned(a.v, kFloat32) &&
                         is_aligned(a.max_v, kFloat32) && is_aligned(a.p_copy, copy_type);
  if (g_type == kFloat32) update_share(a, kFloat32, chunk, has_quads, h, factor);
  if (g_type == kFloat16) update_share(a, kFloat16, chunk, has_quads, h, factor);
  if (g_type == kBfloat16) update_share(a, kBfloat16, chunk, has_quads, h, factor);
  if (copy_type == kFloat16) copy_share(a, kFloat16, chunk.length, has_quads);
  if (copy_type == kBfloat16) copy_share(a, kBfloat16, chunk.length, has_quads);
}

#include "passes.cl"
#include "sum_gpu.cl"
