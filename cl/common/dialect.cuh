// As much of OpenCL C as the GPU shapes use, in CUDA C++. A file in cuda/ includes this, and then a
// shape's unchanged source inside the namespace, where these names hide CUDA's own.
//
// Floats match OpenCL's only with nvcc's --fmad=false, and without its fast-math options.
#pragma once

#include <cuda_fp16.h>

#include <cmath>
#include <cstring>

#define KILN_CUDA
#define ADDRESSES
#define GROUP 256  // lib/runtime/programs/family.cpp has the same.

// A CUDA pointer has no address space.
#define __global
#define __local
#define __constant const

#define INLINE static __device__ __forceinline__
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP) void
// Left to itself, CUDA 12 spills registers to fit a third work-group on a compute unit.
#define LARGE_KERNEL extern "C" __global__ __launch_bounds__(GROUP, 2) void
#define SMALL_KERNEL extern "C" __global__ __launch_bounds__(GROUP, 4) void
#define GROUP_SHARED __shared__
// After a plain cast, every access would have to find out which memory it is in.
#define GLOBAL_POINTER(address) __cvta_global_to_generic(address)

namespace kiln::dialect {

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long long;
using half = ushort;

// These vectors have no arithmetic, since the kernels only move data with them.
struct alignas(16) uint4 {
  uint x, y, z, w;
};
struct alignas(8) uint2 {
  uint x, y;
};
struct uchar8 {
  uchar bytes[8];
};

// Grids have one dimension.
INLINE ulong get_local_id(uint /*dimension*/) { return threadIdx.x; }
INLINE ulong get_group_id(uint /*dimension*/) { return blockIdx.x; }

enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };
INLINE void barrier(uint /*fences*/) { __syncthreads(); }

INLINE uint atomic_add(uint* word, uint value) { return atomicAdd(word, value); }
INLINE uint atomic_inc(uint* word) { return atomicAdd(word, 1U); }
INLINE uint atomic_max(uint* word, uint value) { return atomicMax(word, value); }
INLINE uint atomic_min(uint* word, uint value) { return atomicMin(word, value); }
INLINE uint atomic_or(uint* word, uint value) { return atomicOr(word, value); }
INLINE uint atomic_xchg(uint* word, uint value) { return atomicExch(word, value); }

template <typename To, typename From>
INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
INLINE float as_float(uint bits) { return same_bits<float>(bits); }
INLINE uint as_uint(float value) { return same_bits<uint>(value); }
INLINE uint2 as_uint2(ulong bits) { return same_bits<uint2>(bits); }
INLINE ulong as_ulong(uchar8 bytes) { return same_bits<ulong>(bytes); }

// These builtins are for integers only.
template <typename T>
INLINE T min(T a, T b) {
  return b < a ? b : a;
}
template <typename T>
INLINE T max(T a, T b) {
  return a < b ? b : a;
}
INLINE int clamp(int value, int low, int high) { return min(max(value, low), high); }
INLINE int mul_hi(int a, int b) { return __mulhi(a, b); }
INLINE ulong sub_sat(ulong a, ulong b) { return a - min(a, b); }
INLINE ulong clz(ulong bits) { return __clzll(static_cast<long long>(bits)); }

INLINE float fabs(float value) { return fabsf(value); }
INLINE float sqrt(float value) { return sqrtf(value); }
INLINE float fma(float a, float b, float c) { return fmaf(a, b, c); }
INLINE bool isnan(float value) { return value != value; }
INLINE bool isfinite(float value) { return fabs(value) < INFINITY; }

INLINE uchar8 vload8(ulong index, const uchar* from) {
  uchar8 loaded;
  memcpy(&loaded, from + (8 * index), sizeof loaded);
  return loaded;
}
INLINE float vload_half(ulong index, const half* from) {
  return __half2float(__ushort_as_half(from[index]));
}
INLINE void vstore_half_rte(float value, ulong index, half* to) {
  to[index] = __half_as_ushort(__float2half_rn(value));
}

}  // namespace kiln::dialect
