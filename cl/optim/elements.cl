// For the CPU shape: 16 consecutive elements of any type, as their bits. Only the first `n` are in
// the array: the rest read as zeros, and are not written.
#pragma once

#include "../common/cpu_memory.cl"

#define WIDTH 16
#define VECTOR(name) PASTE(name, WIDTH)
typedef float16 floats;
typedef uint16 uints;

INLINE floats from_half(uints bits) {
  const ushort16 narrow = convert_ushort16(bits);
  return vload_half16(0, (const half*)&narrow);
}

INLINE uints to_half(floats values) {
  ushort16 narrow;
  vstore_half16_rte(values, 0, (half*)&narrow);
  return convert_uint16(narrow);
}

#include "chunks.cl"
#include "formulas.cl"

// Processors' own prefetchers stop at each page, and do not look as far ahead as memory is away.
#define READ_AHEAD(pointer) PREFETCH((size_t)(pointer) + 8192)

// The copy is out of line, since only tails need it and it would be compiled dozens of times.
#define DEFINE_TRANSFERS(type)                                                  \
  OUT_OF_LINE void gather_##type(__global const type* from, uint n, type* to) { \
    ROLLED for (uint i = 0; i < WIDTH; ++i) to[i] = i < n ? from[i] : 0;        \
  }                                                                             \
  INLINE VECTOR(type) load_##type(__global const type* from, uint n) {          \
    READ_AHEAD(from);                                                           \
    if (n == WIDTH) return LOAD_VECTOR(type, WIDTH, from);                      \
    VECTOR(type) some;                                                          \
    gather_##type(from, n, (type*)&some);                                       \
    return some;                                                                \
  }                                                                             \
  INLINE void store_##type(VECTOR(type) values, __global type* to, uint n) {    \
    if (n == WIDTH) {                                                           \
      STORE_VECTOR(type, WIDTH, values, to);                                    \
      return;                                                                   \
    }                                                                           \
    type some[WIDTH];                                                           \
    vstore16(values, 0, some);                                                  \
    ROLLED for (uint i = 0; i < min(n, WIDTH - 1u); ++i) to[i] = some[i];       \
  }

DEFINE_TRANSFERS(uint)
DEFINE_TRANSFERS(ushort)
DEFINE_TRANSFERS(uchar)

INLINE uints load(__global const void* array, uint type, size_t at, uint n) {
  if (type == kFloat32) return load_uint((__global const uint*)array + at, n);
  if (type == kInt8) return convert_uint16(load_uchar((__global const uchar*)array + at, n));
  return convert_uint16(load_ushort((__global const ushort*)array + at, n));
}

INLINE void store(uints bits, __global void* array, uint type, size_t at, uint n) {
  if (type == kFloat32) {
    store_uint(bits, (__global uint*)array + at, n);
  } else if (type == kInt8) {
    store_uchar(convert_uchar16(bits), (__global uchar*)array + at, n);
  } else {
    store_ushort(convert_ushort16(bits), (__global ushort*)array + at, n);
  }
}

INLINE uint largest_of(uints values) {
  const uint8 largest8 = max(values.lo, values.hi);
  const uint4 largest4 = max(largest8.lo, largest8.hi);
  const uint2 largest2 = max(largest4.lo, largest4.hi);
  return max(largest2.x, largest2.y);
}
