// More precision (DoubleFloat) and more range (ScaledFloat) than a float has, without fp64.
#pragma once

#include "../common/macros.cl"
#include "shared.h"

// Every device must round as the host does.
#ifndef KILN_CUDA
#pragma OPENCL FP_CONTRACT OFF
#endif

// Returns 0 for a power below the normal range.
INLINE float power_of_two(int exponent) {
  return as_float((uint)(clamp(exponent, -127, 127) + 127) << 23);
}

INLINE int exponent_of(uint magnitude_bits) { return (int)(magnitude_bits >> 23) - 127; }

INLINE DoubleFloat double_of(float larger, float smaller) {
  const float hi = larger + smaller;
  return (DoubleFloat){hi, smaller - (hi - larger)};
}

INLINE DoubleFloat double_add(DoubleFloat a, DoubleFloat b) {
  const float sum = a.hi + b.hi;
  const float from_b = sum - a.hi;
  const float error = (a.hi - (sum - from_b)) + (b.hi - from_b);
  return double_of(sum, error + (a.lo + b.lo));
}

INLINE DoubleFloat double_multiply(DoubleFloat a, DoubleFloat b) {
  const float product = a.hi * b.hi;
  return double_of(product, fma(a.hi, b.hi, -product) + (a.hi * b.lo + a.lo * b.hi));
}

// `value` is 0 or a positive normal float. There is no early return for 0: pocl 6.0 on LLVM 18
// aborts on such a branch before a division (pocl/pocl#1608).
INLINE ScaledFloat scaled_of(float value, int exponent) {
  const uint bits = as_uint(value);
  const uint fraction_bits = (bits & 0x007fffff) | 0x3f800000;
  const int unless_zero = value == 0 ? 0 : -1;
  return (ScaledFloat){as_float(fraction_bits & unless_zero),
                       (exponent + exponent_of(bits)) & unless_zero};
}

INLINE ScaledFloat scaled_multiply(ScaledFloat a, ScaledFloat b) {
  return scaled_of(a.fraction * b.fraction, a.exponent + b.exponent);
}

// A chunk is summed in units of 2 to this power, which is 0 for ordinary gradients.
INLINE int unit_exponent(uint largest) {
  const int exponent = clamp(exponent_of(largest), -126, 126);
  return exponent >= -32 && exponent <= 32 ? 0 : exponent;
}
