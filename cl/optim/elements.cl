// WIDTH consecutive elements of any type, as floats. Only the first `n` are in the array: the
// complement read as zeros, and are not written.
#pragma once

#include "../common/cpu_memory.cl"
#include "numbers.cl"

#if WIDTH == 1
#define VECTOR(name) name
#define LOAD(pointer) (*(pointer))
#define STORE(value, pointer) (*(pointer) = (value))
#define LOAD_GLOBAL(type, pointer) LOAD(pointer)
#define STORE_GLOBAL(type, value, pointer) STORE(value, pointer)
#define STORE_HALF vstore_half_rte
#else
#define VECTOR(name) PASTE(name, WIDTH)
#define LOAD(pointer) VECTOR(vload)(0, pointer)
#define STORE(value, pointer) VECTOR(vstore)(value, 0, pointer)
#define LOAD_GLOBAL(type, pointer) LOAD_VECTOR(type, WIDTH, pointer)
#define STORE_GLOBAL(type, value, pointer) STORE_VECTOR(type, WIDTH, value, pointer)
#define STORE_HALF PASTE(VECTOR(vstore_half), _rte)
#endif

// Processors' own prefetchers stop at each page, and do not look as far ahead as memory is away.
#define READ_AHEAD(pointer) \
  if (WIDTH > 1) PREFETCH((size_t)(pointer) + 8192)

typedef VECTOR(float) floats;
typedef VECTOR(uint) uints;
typedef VECTOR(ushort) ushorts;

#define DEFINE_TRANSFERS(type)                                               \
  INLINE VECTOR(type) load_##type(__global const type* from, uint n) {       \
    READ_AHEAD(from);                                                        \
    if (n == WIDTH) return LOAD_GLOBAL(type, from);                          \
    type some[WIDTH];                                                        \
    for (uint i = 0; i < WIDTH; ++i) some[i] = i < n ? from[i] : 0;          \
    return LOAD(some);                                                       \
  }                                                                          \
  INLINE void store_##type(VECTOR(type) values, __global type* to, uint n) { \
    if (n == WIDTH) {                                                        \
      STORE_GLOBAL(type, values, to);                                        \
      return;                                                                \
    }                                                                        \
    type some[WIDTH];                                                        \
    STORE(values, some);                                                     \
    for (uint i = 0; i < min(n, WIDTH - 1u); ++i) to[i] = some[i];           \
  }

DEFINE_TRANSFERS(float)
DEFINE_TRANSFERS(ushort)

INLINE floats load_any(__global const void* array, uint type, ulong at, uint n) {
  if (type == kFloat32) return load_float((__global const float*)array + at, n);
  const ushorts bits = load_ushort((__global const ushort*)array + at, n);
  if (type == kFloat16) return VECTOR(vload_half)(0, (const half*)&bits);
  return VECTOR(as_float)(VECTOR(convert_uint)(bits) << 16);
}

INLINE void store_any(floats values, __global void* array, uint type, ulong at, uint n) {
  if (type == kFloat32) {
    store_float(values, (__global float*)array + at, n);
    return;
  }
  ushorts narrow;
  if (type == kFloat16) {
    STORE_HALF(values, 0, (half*)&narrow);
  } else {
    const uints bits = VECTOR(as_uint)(values);
    const uints rounded = (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
    narrow = VECTOR(convert_ushort)(values != values ? (uints)0x7fc0 : rounded);
  }
  store_ushort(narrow, (__global ushort*)array + at, n);
}

// As integers, magnitudes order as the floats do, and a NaN is above them all.
INLINE uints magnitude_bits(floats values) { return VECTOR(as_uint)(values) & 0x7fffffff; }
