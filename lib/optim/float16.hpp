// The two 16-bit formats. Widening is exact, and narrowing rounds to nearest even.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace kiln::impl::optim {

inline float FromBfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

inline uint16_t ToBfloat16(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

inline float FromFloat16(uint16_t bits) {
  const uint32_t exponent = (bits >> 10) & 31;
  const uint32_t fraction = bits & 1023;
  const uint32_t widened_exponent = exponent == 31 ? 255 : exponent + 127 - 15;
  const float magnitude = exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-24F
                              : std::bit_cast<float>((widened_exponent << 23) | (fraction << 13));
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

inline uint16_t ToFloat16(float value) {
  const float magnitude = std::fabs(value);
  uint32_t narrow = 0;
  if (std::isnan(value)) {
    narrow = 0x7e00;
  } else if (magnitude >= 65520) {
    narrow = 0x7c00;
  } else if (magnitude < 0x1p-14F) {
    // Beside one half, a float's last bit is worth 2^-24, so the addition does the rounding.
    narrow = std::bit_cast<uint32_t>(magnitude + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  } else {
    const uint32_t bits = std::bit_cast<uint32_t>(magnitude) - ((127 - 15) << 23);
    narrow = (bits + 0xfff + ((bits >> 13) & 1)) >> 13;
  }
  return static_cast<uint16_t>(narrow | (std::signbit(value) ? 0x8000U : 0U));
}

}  // namespace kiln::impl::optim
