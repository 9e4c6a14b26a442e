// State in fewer bits than a float has. It takes only integer arithmetic, so that every device
// gives the same bits. docs/optim.md describes the formats, and cl/optim/formats.cl is the kernels'
// side.
#pragma once

#include <bit>
#include <cmath>

#include "cl/optim/shared.h"

namespace kiln::impl::optim {

// Devices differ in their NaNs, and rounding some of those up would carry into the sign.
inline uint32_t BitsWithOneNan(float value) {
  return std::isnan(value) ? uint32_t{kNanBits} : std::bit_cast<uint32_t>(value);
}

// Random rounding. An element's noise is a hash of the step, so its roundings are independent. It
// is also a multiple of the golden ratio further than its neighbour's, so one step's errors cancel.

inline uint32_t NoiseOfStep(uint64_t step) {
  const uint64_t spread = step * 0x9e3779b97f4a7c15;
  return static_cast<uint32_t>(((spread ^ (spread >> 32)) * 0xd6e8feb86659fd93) >> 32);
}

inline uint32_t NoiseAt(uint64_t index, uint32_t of_first) {
  return of_first + (static_cast<uint32_t>(index) * 0x9e3779b9);
}

inline uint32_t LowBits(uint32_t noise, uint32_t count) { return noise & ((1U << count) - 1); }

// Clears the lowest `dropped` bits, and on average loses nothing. `noise` has as many random ones.
inline uint32_t RoundedAtRandom(float value, uint32_t noise, uint32_t dropped) {
  return (BitsWithOneNan(value) + noise) >> dropped << dropped;
}

// A bfloat16 weight, in the high half of a word, and its master's low half. The weight is the
// master rounded to nearest, with ties away from zero. So the low half, with its sign, is their
// difference.

inline uint32_t WeightOf(uint32_t master) { return (master + 0x8000) & 0xffff0000; }

// A zero that the client has written stays one, whatever the low half is.
inline float Joined(uint32_t weight, int32_t low) {
  return std::bit_cast<float>(weight + (weight << 1 == 0 ? 0 : static_cast<uint32_t>(low)));
}

}  // namespace kiln::impl::optim
