#include "post/keccak.hpp"

#include <bit>
#include <cstring>

namespace kiln::impl::post {
namespace {

constexpr size_t kRounds = 24;

// The specification's shift register, run at compile time.
constexpr auto kRoundConstants = [] {
  std::array<uint64_t, kRounds> constants{};
  unsigned bits = 1;
  for (uint64_t& constant : constants) {
    for (unsigned j = 0; j < 7; ++j) {
      constant |= uint64_t{bits & 1} << ((1U << j) - 1);
      bits = ((bits << 1) ^ ((bits >> 7) * 0x71)) & 0xff;
    }
  }
  return constants;
}();

// How far lane x + 5 y is rotated.
constexpr std::array<int, 25> kRotations{0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                         25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};

}  // namespace

Keccak512& Keccak512::Absorb(std::span<const uint8_t> bytes) {
  for (const uint8_t byte : bytes) {
    XorByte(filled_, byte);
    if (++filled_ == kRate) {
      Permute();
      filled_ = 0;
    }
  }
  return *this;
}

Keccak512::Digest Keccak512::Finish() {
  XorByte(filled_, 0x01);
  XorByte(kRate - 1, 0x80);
  Permute();
  Digest digest{};
  std::memcpy(digest.data(), lanes_.data(), digest.size());
  return digest;
}

void Keccak512::XorByte(size_t index, uint8_t byte) {
  lanes_[index / 8] ^= uint64_t{byte} << (index % 8 * 8);
}

void Keccak512::Permute() {
  for (const uint64_t round_constant : kRoundConstants) {
    std::array<uint64_t, 5> parity{};
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) parity[i % 5] ^= lanes_[i];

    std::array<uint64_t, 25> moved{};
#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) {
      const size_t x = i % 5;
      const size_t y = i / 5;
      const uint64_t theta = parity[(x + 4) % 5] ^ std::rotl(parity[(x + 1) % 5], 1);
      moved[y + (5 * ((2 * x + 3 * y) % 5))] = std::rotl(lanes_[i] ^ theta, kRotations[i]);
    }

#pragma GCC unroll 25
    for (size_t i = 0; i < 25; ++i) {
      const size_t row = i - (i % 5);
      lanes_[i] = moved[i] ^ (~moved[row + ((i + 1) % 5)] & moved[row + ((i + 2) % 5)]);
    }
    lanes_[0] ^= round_constant;
  }
}

}  // namespace kiln::impl::post
