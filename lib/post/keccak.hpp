#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace kiln::impl::post {

// Keccak-512 as submitted to NIST. SHA3-512 pads differently, and gives other bytes.
class Keccak512 {
 public:
  static constexpr size_t kRate = 72;
  using Digest = std::array<uint8_t, 64>;

  Keccak512& Absorb(std::span<const uint8_t> bytes);
  Digest Finish();

 private:
  void XorByte(size_t index, uint8_t byte);
  void Permute();

  std::array<uint64_t, 25> lanes_{};
  size_t filled_ = 0;
};

}  // namespace kiln::impl::post
