// KoalaBear, in Montgomery form: x is held as x * 2^32 mod p.
#pragma once

#include "kiln/trace.h"

namespace kiln::impl::koalabear {

inline constexpr uint32_t kPrime = KILN_TRACE_PRIME;

constexpr uint32_t FromCanonical(uint32_t value) {
  return static_cast<uint32_t>((uint64_t{value} << 32) % kPrime);
}

inline constexpr uint32_t kOne = FromCanonical(1);

constexpr uint32_t Negate(uint32_t word) { return word == 0 ? 0 : kPrime - word; }

constexpr uint32_t Add(uint32_t a, uint32_t b) { return a + b >= kPrime ? a + b - kPrime : a + b; }

constexpr uint32_t Subtract(uint32_t a, uint32_t b) { return a < b ? a - b + kPrime : a - b; }

// t / 2^32 mod p, for t below p * 2^32.
constexpr uint32_t Reduce(uint64_t t) {
  constexpr uint32_t kMinusInverse = 0x7effffff;
  const uint32_t m = static_cast<uint32_t>(t) * kMinusInverse;
  return Add(static_cast<uint32_t>((t + (uint64_t{m} * kPrime)) >> 32), 0);
}

constexpr uint32_t ToCanonical(uint32_t word) { return Reduce(word); }

constexpr uint32_t Multiply(uint32_t a, uint32_t b) { return Reduce(uint64_t{a} * b); }

constexpr uint32_t Cube(uint32_t word) { return Multiply(Multiply(word, word), word); }

constexpr uint32_t Power(uint32_t word, uint32_t exponent) {
  uint32_t power = kOne;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1) power = Multiply(power, word);
    word = Multiply(word, word);
  }
  return power;
}

constexpr uint32_t Inverse(uint32_t word) { return Power(word, kPrime - 2); }

// p - 1 is 127 * 2^24, and 3 generates all of the field but 0.
inline constexpr uint32_t kTwoAdicity = 24;
inline constexpr uint32_t kRootOfUnity = Power(FromCanonical(3), 127);

}  // namespace kiln::impl::koalabear
