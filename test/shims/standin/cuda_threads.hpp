// Enough of CUDA C++ to compile the files in cuda/ for the host. The threads of a block are fibers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <utility>

struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};
struct ThreadIndex {
  uint32_t x;
};
extern ThreadIndex threadIdx, blockIdx, blockDim;

// Waits for the whole warp, and returns every lane's value.
const uint32_t* ExchangeInWarp(uint32_t value);

// Waits for the whole block.
void __syncthreads();

// Runs `kernel` for every thread. False if some threads missed a point at which others waited.
bool RunGrid(uint32_t blocks, uint32_t threads, const std::function<void()>& kernel);

#define __device__
#define __global__
#define __constant__ const
#define __forceinline__ inline
#define __launch_bounds__(...)

inline uint4 make_uint4(uint32_t x, uint32_t y, uint32_t z, uint32_t w) { return {x, y, z, w}; }
inline uint4 __ldcg(const uint4* address) { return *address; }
inline void __stcs(uint4* address, uint4 value) { *address = value; }

inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t bits) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) << (bits % 32) >> 32);
}

inline uint32_t __umulhi(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}
inline int __mulhi(int a, int b) { return static_cast<int>((int64_t{a} * b) >> 32); }
inline int __clzll(long long bits) { return std::countl_zero(static_cast<uint64_t>(bits)); }

// NOLINTNEXTLINE(performance-no-int-to-ptr)
inline void* __cvta_global_to_generic(size_t address) { return reinterpret_cast<void*>(address); }

// Only one fiber runs at a time.
inline uint32_t atomicAdd(uint32_t* word, uint32_t value) {
  return std::exchange(*word, *word + value);
}
inline uint32_t atomicExch(uint32_t* word, uint32_t value) { return std::exchange(*word, value); }
inline uint32_t atomicOr(uint32_t* word, uint32_t value) {
  return std::exchange(*word, *word | value);
}
inline uint32_t atomicMax(uint32_t* word, uint32_t value) {
  return std::exchange(*word, std::max(*word, value));
}
inline uint32_t atomicMin(uint32_t* word, uint32_t value) {
  return std::exchange(*word, std::min(*word, value));
}

inline void __syncwarp() { ExchangeInWarp(0); }

inline uint32_t __shfl_sync(uint32_t /*mask*/, uint32_t value, uint32_t source, uint32_t width) {
  const uint32_t* const lanes = ExchangeInWarp(value);
  return lanes[(threadIdx.x % 32 / width * width) + (source % width)];
}

inline bool __any_sync(uint32_t /*mask*/, bool vote) {
  const uint32_t* const lanes = ExchangeInWarp(vote ? 1 : 0);
  uint32_t any = 0;
  for (int lane = 0; lane < 32; ++lane) any |= lanes[lane];
  return any != 0;
}
