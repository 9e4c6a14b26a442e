// For the GPU shape: four consecutive elements of any type. Only the first `n` are in the array:
// the rest read as zeros, and are not written.
#pragma once

#include "numbers.cl"

#define VECTOR(name) name
typedef float floats;
typedef uint uints;

INLINE float from_half(uint bits) {
  const ushort narrow = (ushort)bits;
  return vload_half(0, (const half*)&narrow);
}

INLINE uint to_half(float value) {
  ushort narrow;
  vstore_half_rte(value, 0, (half*)&narrow);
  return narrow;
}

#include "chunks.cl"
#include "formulas.cl"

#define EACH(k) UNROLLED for (uint k = 0; k < 4; ++k)

// The elements as they lie in memory, in four words, two or one. Loads overlap only if they all
// come before the first is taken apart.
typedef uint4 Quad;

INLINE Quad quad_of(uint x, uint y, uint z, uint w) {
  Quad quad;
  quad.x = x;
  quad.y = y;
  quad.z = z;
  quad.w = w;
  return quad;
}

INLINE uint element_of(const Quad quad, uint type, uint k) {
  const uint x = quad.x, y = quad.y, z = quad.z, w = quad.w;
  if (type == kFloat32) return k == 0 ? x : k == 1 ? y : k == 2 ? z : w;
  if (type == kInt8) return (x >> (8 * k)) & 0xff;
  return ((k < 2 ? x : y) >> (16 * (k % 2))) & 0xffff;
}

INLINE Quad packed(const uint* elements, uint type) {
  const uint a = elements[0], b = elements[1], c = elements[2], d = elements[3];
  if (type == kFloat32) return quad_of(a, b, c, d);
  if (type == kInt8) return quad_of(a | b << 8 | c << 16 | d << 24, 0, 0, 0);
  return quad_of(a | b << 16, c | d << 16, 0, 0);
}

// Whether its quads can each move in one access.
INLINE bool is_aligned(__global const void* array, uint type) {
  return ((uint)(size_t)array & (4 * element_bytes(type) - 1)) == 0;
}

INLINE uint load_one(__global const void* array, uint type, uint at) {
  if (type == kFloat32) return ((__global const uint*)array)[at];
  if (type == kInt8) return ((__global const uchar*)array)[at];
  return ((__global const ushort*)array)[at];
}

INLINE void store_one(uint bits, __global void* array, uint type, uint at) {
  if (type == kFloat32) {
    ((__global uint*)array)[at] = bits;
  } else if (type == kInt8) {
    ((__global uchar*)array)[at] = (uchar)bits;
  } else {
    ((__global ushort*)array)[at] = (ushort)bits;
  }
}

// With `is_whole`, the array is aligned and n is 4.
INLINE Quad load(__global const void* array, uint type, uint at, uint n, bool is_whole) {
  if (!is_whole) {
    uint elements[4];
    EACH(k) elements[k] = k < n ? load_one(array, type, at + k) : 0;
    return packed(elements, type);
  }
  if (type == kFloat32) return ((__global const uint4*)array)[at / 4];
  if (type == kInt8) return quad_of(((__global const uint*)array)[at / 4], 0, 0, 0);
  const uint2 words = ((__global const uint2*)array)[at / 4];
  return quad_of(words.x, words.y, 0, 0);
}

INLINE void store(const uint* elements, __global void* array, uint type, uint at, uint n,
                  bool is_whole) {
  const Quad quad = packed(elements, type);
  if (!is_whole) {
    EACH(k) if (k < n) store_one(elements[k], array, type, at + k);
  } else if (type == kFloat32) {
    ((__global uint4*)array)[at / 4] = quad;
  } else if (type == kInt8) {
    ((__global uint*)array)[at / 4] = quad.x;
  } else {
    uint2 words;
    words.x = quad.x;
    words.y = quad.y;
    ((__global uint2*)array)[at / 4] = words;
  }
}

// How many of the quad at `i` are within this length.
INLINE uint quad_size(uint i, uint length) { return min(max(length, i) - i, 4u); }
