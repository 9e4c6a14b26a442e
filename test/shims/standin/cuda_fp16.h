// In place of the toolkit's header, for cl/common/dialect.cuh.
#pragma once

#include "optim/float16.hpp"

struct __half {
  uint16_t bits;
};

inline __half __ushort_as_half(uint16_t bits) { return {bits}; }
inline uint16_t __half_as_ushort(__half value) { return value.bits; }
inline float __half2float(__half value) { return kiln::impl::optim::FromFloat16(value.bits); }
inline __half __float2half_rn(float value) { return {kiln::impl::optim::ToFloat16(value)}; }
