// As much of OpenCL C as the scanner's CPU shape uses, in C++ with GCC's vectors. The host includes
// this, and then the shape's unchanged source inside the namespace.
//
// That is compiled once for each set of vector instructions. So all here is static, and nothing
// uses the standard library's inline functions, of which the linker would keep just any one copy.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#define KILN_ON_HOST
#define NATIVE_VECTORS
#define GROUP 1

// NOLINTBEGIN(*-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#define __global

#define INLINE static inline __attribute__((always_inline))
#define KERNEL [[maybe_unused]] static void
#define VECTOR(element, lanes) __attribute__((vector_size(sizeof(element) * (lanes))))
#define BITS_AS(type, vector) ((type)(vector))
#define NATIVE_LONG long long
#define SPLAT(type, value) (type{} + (value))

namespace kiln::impl {

using uchar = uint8_t;
using ushort = uint16_t;
using uint = uint32_t;
using ulong = uint64_t;
using ulong4 VECTOR(ulong, 4) = ulong;
struct uint2 {
  uint x, y;
};

// A call runs the one work-group that its parameter `first_group` names.
INLINE ulong get_local_id(uint /*dimension*/) { return 0; }
INLINE ulong get_group_id(uint /*dimension*/) { return 0; }

// Each call has its counters to itself. Threads share only what `peek` and `poke` reach.
INLINE uint atomic_add(uint* word, uint value) { return (*word += value) - value; }
INLINE uint atomic_inc(uint* word) { return (*word)++; }
INLINE void atomic_max(uint* word, uint value) { *word = *word < value ? value : *word; }

template <typename T>
INLINE T min(T a, T b) {
  return b < a ? b : a;
}
template <typename T>
INLINE T max(T a, T b) {
  return a < b ? b : a;
}
INLINE ulong clz(ulong bits) { return __builtin_clzll(bits); }
INLINE uint2 as_uint2(ulong bits) {
  return {static_cast<uint>(bits), static_cast<uint>(bits >> 32)};
}

// Eight bytes are only ever loaded to be read as one word.
INLINE ulong as_ulong(ulong bytes) { return bytes; }
INLINE ulong vload8(ulong index, const uchar* from) {
  ulong bytes = 0;
  __builtin_memcpy(&bytes, from + (8 * index), sizeof bytes);
  return bytes;
}
// NOLINTEND(*-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace kiln::impl
