#include "postdata/format/blake3.hpp"

#include <algorithm>
#include <bit>

namespace kiln::impl::postdata {

std::array<uint8_t, 32> Blake3(const std::array<uint8_t, 64>& block) {
  using Words = std::array<uint32_t, 16>;
  constexpr uint32_t kOnlyBlockOfRoot = 1 | 2 | 8;
  constexpr std::array<size_t, 16> kSchedule{2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};

  Words v{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,      0x510e527f, 0x9b05688c,
          0x1f83d9ab, 0x5be0cd19, 0x6a09e667, 0xbb67ae85,      0x3c6ef372, 0xa54ff53a,
          0,          0,          64,         kOnlyBlockOfRoot};
  auto message = std::bit_cast<Words>(block);
  for (int round = 0; round < 7; ++round) {
    // Four columns, then four diagonals.
    for (size_t i = 0; i < 8; ++i) {
      const size_t slant = i / 4;
      uint32_t& a = v[i % 4];
      uint32_t& b = v[4 + ((i + slant) % 4)];
      uint32_t& c = v[8 + ((i + 2 * slant) % 4)];
      uint32_t& d = v[12 + ((i + 3 * slant) % 4)];
      d = std::rotr(d ^ (a += b + message[2 * i]), 16);
      b = std::rotr(b ^ (c += d), 12);
      d = std::rotr(d ^ (a += b + message[(2 * i) + 1]), 8);
      b = std::rotr(b ^ (c += d), 7);
    }
    const Words previous = message;
    std::ranges::transform(kSchedule, message.begin(), [&](size_t i) { return previous[i]; });
  }
  std::array<uint32_t, 8> digest{};
  for (size_t i = 0; i < digest.size(); ++i) digest[i] = v[i] ^ v[i + 8];
  return std::bit_cast<std::array<uint8_t, 32>>(digest);
}

}  // namespace kiln::impl::postdata
