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
typedef struct {
  uint words[4];
} Quad;

INLINE uint element_of(const Quad* quad, uint type, uint k) {
  if (type == kFloat32) return quad->words[k];
  if (type == kInt8) return (quad->words[0] >> (8 * k)) & 0xff;
  return (quad->words[k / 2] >> (16 * (k % 2))) & 0xffff;
}

INLINE void pack(const uint* elements, uint type, Quad* quad) {
  EACH(k) quad->words[k] = elements[k];
  if (type == kInt8) {
    quad->words[0] = elements[0] | elements[1] << 8 | elements[2] << 16 | elements[3] << 24;
  } else if (type != kFloat32) {
    quad->words[0] = elements[0] | elements[1] << 16;
    quad->words[1] = elements[2] | elements[3] << 16;
  }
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
INLINE void load(Quad* quad, __global const void* array, uint type, uint at, uint n,
                 bool is_whole) {
  EACH(k) quad->words[k] = 0;
  if (!is_whole) {
    uint elements[4];
    EACH(k) elements[k] = k < n ? load_one(array, type, at + k) : 0;
    pack(elements, type, quad);
  } else if (type == kFloat32) {
    const uint4 words = ((__global const uint4*)array)[at / 4];
    quad->words[0] = words.x;
    quad->words[1] = words.y;
    quad->words[2] = words.z;
    quad->words[3] = words.w;
  } else if (type == kInt8) {
    quad->words[0] = ((__global const uint*)array)[at / 4];
  } else {
    const uint2 words = ((__global const uint2*)array)[at / 4];
    quad->words[0] = words.x;
    quad->words[1] = words.y;
  }
}

INLINE void store(const uint* elements, __global void* array, uint type, uint at, uint n,
                  bool is_whole) {
  Quad quad;
  pack(elements, type, &quad);
  if (!is_whole) {
    EACH(k) if (k < n) store_one(elements[k], array, type, at + k);
  } else if (type == kFloat32) {
    uint4 words;
    words.x = quad.words[0];
    words.y = quad.words[1];
    words.z = quad.words[2];
    words.w = quad.words[3];
    ((__global uint4*)array)[at / 4] = words;
  } else if (type == kInt8) {
    ((__global uint*)array)[at / 4] = quad.words[0];
  } else {
    uint2 words;
    words.x = quad.words[0];
    words.y = quad.words[1];
    ((__global uint2*)array)[at / 4] = words;
  }
}

// How many of the quad at `i` are within this length.
INLINE uint quad_size(uint i, uint length) { return min(max(length, i) - i, 4u); }
