// For the CPU shape: 16 consecutive elements of any type, as floats. Only the first `n` are in the
// array: the rest read as zeros, and are not written.
#pragma once

#include "../common/cpu_memory.cl"

#define WIDTH 16
#define VECTOR(name) PASTE(name, WIDTH)
typedef float16 floats;
typedef uint16 uints;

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

DEFINE_TRANSFERS(float)
DEFINE_TRANSFERS(ushort)

INLINE floats load_any(__global const void* array, uint type, size_t at, uint n) {
  if (type == kFloat32) return load_float((__global const float*)array + at, n);
  const ushort16 bits = load_ushort((__global const ushort*)array + at, n);
  if (type == kFloat16) return vload_half16(0, (const half*)&bits);
  return as_float16(convert_uint16(bits) << 16);
}

INLINE void store_any(floats values, __global void* array, uint type, size_t at, uint n) {
  if (type == kFloat32) {
    store_float(values, (__global float*)array + at, n);
    return;
  }
  ushort16 narrow;
  if (type == kFloat16) {
    vstore_half16_rte(values, 0, (half*)&narrow);
  } else {
    narrow = convert_ushort16(bfloat16_bits(values));
  }
  store_ushort(narrow, (__global ushort*)array + at, n);
}
