// The host's conversion between 8-bit moments and their bfloat16s.
#pragma once

#include "optim/stretch.hpp"

namespace kiln::impl::optim {

struct DecodedMoments {
  // Enough blocks to fill vectors with their scales, and few enough to stay in the nearest cache.
  static constexpr size_t kSize = 1024;

  alignas(64) std::array<uint16_t, kSize> m, v;
};

// What lies beyond a short piece is zeros.
void Decode(Stretch piece, DecodedMoments& decoded);
void Encode(const DecodedMoments& decoded, Stretch piece);

}  // namespace kiln::impl::optim
