// For the GPU shape: `n` consecutive elements of any type, to and from a work-item's floats. `n` is
// a constant, 1 or 4. Four move in one access, for which they must be aligned as a whole.
#pragma once

#define VECTOR(name) name
typedef float floats;
typedef uint uints;

#include "chunks.cl"
#include "formulas.cl"

#define EACH(k, n) UNROLLED for (uint k = 0; k < 4; ++k) if (k < (n))

INLINE bool is_aligned(__global const void* array, uint type) {
  return ((uint)(size_t)array & (4 * element_bytes(type) - 1)) == 0;
}

INLINE float widened(ushort bits, uint type) {
  return type == kFloat16 ? vload_half(0, (const half*)&bits) : as_float((uint)bits << 16);
}

INLINE ushort narrowed(float value, uint type) {
  if (type == kBfloat16) return (ushort)bfloat16_bits(value);
  ushort bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}

INLINE float load_one(__global const void* array, uint type, uint at) {
  if (type == kFloat32) return ((__global const float*)array)[at];
  return widened(((__global const ushort*)array)[at], type);
}

INLINE void load(float* to, __global const void* array, uint type, uint at, uint n) {
  __global const float* const wide = (__global const float*)array;
  __global const ushort* const narrow = (__global const ushort*)array;
  if (n == 1) {
    to[0] = load_one(array, type, at);
  } else if (type == kFloat32) {
    const float4 quad = *(__global const float4*)(wide + at);
    to[0] = quad.x;
    to[1] = quad.y;
    to[2] = quad.z;
    to[3] = quad.w;
  } else {
    const ushort4 quad = *(__global const ushort4*)(narrow + at);
    to[0] = widened(quad.x, type);
    to[1] = widened(quad.y, type);
    to[2] = widened(quad.z, type);
    to[3] = widened(quad.w, type);
  }
}

INLINE void store(const float* from, __global void* array, uint type, uint at, uint n) {
  __global float* const wide = (__global float*)array;
  __global ushort* const narrow = (__global ushort*)array;
  if (n == 1 && type == kFloat32) {
    wide[at] = from[0];
  } else if (n == 1) {
    narrow[at] = narrowed(from[0], type);
  } else if (type == kFloat32) {
    float4 quad;
    quad.x = from[0];
    quad.y = from[1];
    quad.z = from[2];
    quad.w = from[3];
    *(__global float4*)(wide + at) = quad;
  } else {
    ushort4 quad;
    quad.x = narrowed(from[0], type);
    quad.y = narrowed(from[1], type);
    quad.z = narrowed(from[2], type);
    quad.w = narrowed(from[3], type);
    *(__global ushort4*)(narrow + at) = quad;
  }
}
