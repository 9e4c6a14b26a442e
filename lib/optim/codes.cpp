// An 8-bit moment is a bfloat16 with three bits of fraction, and so 8 values to an octave. Its code
// counts those up from a floor, and the last code ends the octave of the block's largest. A value
// stays exactly as it is when that scale changes, so errors do not pile up.
//
// What is too small for its block becomes zero in m, and the floor in v. Both make an update
// smaller, and never larger.
#include "optim/codes.hpp"

#include <algorithm>

#include "core/sizes.hpp"
#include "core/wide_vectors.hpp"

namespace kiln::impl::optim {
namespace {

constexpr size_t kSize = DecodedMoments::kSize;
constexpr size_t kBlocks = kSize / kBlock;

template <size_t kCount>
struct alignas(64) Halves : std::array<uint16_t, kCount> {};

uint16_t FloorOf(uint8_t scale, int codes) {
  return static_cast<uint16_t>(std::max((8 * (scale + 1)) - codes, 0));
}

// Each block has two scales: m's and then v's.
uint8_t* ScalesOf(Stretch piece) {
  return reinterpret_cast<uint8_t*>(piece.tensor.scales.memory.host) + (piece.begin / kBlock * 2);
}

// The floors of each element's block.
struct Floors {
  explicit Floors(Stretch piece) {
    const uint8_t* const scales = ScalesOf(piece);
    const size_t blocks = DivideUp(piece.size, kBlock);
    Halves<kBlocks> of_m;
    Halves<kBlocks> of_v;
    for (size_t block = 0; block < blocks; ++block) {
      of_m[block] = FloorOf(scales[2 * block], 128);
      of_v[block] = FloorOf(scales[(2 * block) + 1], 256);
    }
    for (size_t block = 0; block < blocks; ++block) {
#pragma GCC unroll 1
      for (size_t i = 0; i < kBlock; ++i) {
        m[(block * kBlock) + i] = of_m[block];
        v[(block * kBlock) + i] = of_v[block];
      }
    }
  }

  Halves<kSize> m, v;
};

uint16_t Magnitude(uint16_t moment) { return moment & 0x7fff; }

uint16_t StepsAbove(uint16_t moment, uint16_t floor) {
  const auto steps = static_cast<uint16_t>(Magnitude(moment) >> 4);
  return static_cast<uint16_t>(std::max(steps, floor) - floor);
}

// Keeps the larger magnitude of each two neighbours, until one is left for each block.
template <size_t kCount>
Halves<kBlocks> Largest(const std::array<uint16_t, kCount>& moments) {
  Halves<kCount / 2> larger;
  for (size_t i = 0; i < larger.size(); ++i) {
    larger[i] = std::max(Magnitude(moments[2 * i]), Magnitude(moments[(2 * i) + 1]));
  }
  if constexpr (kCount / 2 == kBlocks) {
    return larger;
  } else {
    return Largest<kCount / 2>(larger);
  }
}

}  // namespace

void Decode(Stretch piece, DecodedMoments& decoded) {
  WithWideVectors([&] {
    const size_t size = piece.size;
    const Floors floors(piece);
    const int8_t* const m = piece.In<int8_t>(piece.tensor.m);
    const uint8_t* const v = piece.In<uint8_t>(piece.tensor.v);
    for (size_t i = 0; i < size; ++i) {
      const auto steps = static_cast<uint16_t>(m[i] & 0x7f);
      const auto magnitude = static_cast<uint16_t>((steps + floors.m[i]) << 4);
      decoded.m[i] = static_cast<uint16_t>((m[i] & 0x8000) | (steps == 0 ? steps : magnitude));
    }
    for (size_t i = 0; i < size; ++i)
      decoded.v[i] = static_cast<uint16_t>((v[i] + floors.v[i]) << 4);
    std::fill(decoded.m.begin() + size, decoded.m.end(), 0);
    std::fill(decoded.v.begin() + size, decoded.v.end(), 0);
  });
}

void Encode(const DecodedMoments& decoded, Stretch piece) {
  WithWideVectors([&] {
    const size_t size = piece.size;
    const Halves<kBlocks> largest_m = Largest(decoded.m);
    const Halves<kBlocks> largest_v = Largest(decoded.v);
    uint8_t* const scales = ScalesOf(piece);
    for (size_t block = 0; block < DivideUp(size, kBlock); ++block) {
      scales[2 * block] = static_cast<uint8_t>(largest_m[block] >> 7);
      scales[(2 * block) + 1] = static_cast<uint8_t>(largest_v[block] >> 7);
    }
    const Floors floors(piece);
    uint8_t* const m = piece.In<uint8_t>(piece.tensor.m);
    uint8_t* const v = piece.In<uint8_t>(piece.tensor.v);
    const uint16_t* const new_m = decoded.m.data();
    const uint16_t* const new_v = decoded.v.data();
    for (size_t i = 0; i < size; ++i) {
      m[i] = static_cast<uint8_t>(((new_m[i] >> 8) & 0x80) | StepsAbove(new_m[i], floors.m[i]));
    }
    for (size_t i = 0; i < size; ++i)
      v[i] = static_cast<uint8_t>(StepsAbove(new_v[i], floors.v[i]));
  });
}

}  // namespace kiln::impl::optim
