#include <algorithm>

#include "post/hash.hpp"

namespace kiln::impl::post {

void PackLabels(std::span<const Hash> hashes, uint32_t bits, uint64_t first,
                std::span<uint8_t> output) {
  if (hashes.empty()) return;
  uint8_t* next = &output[first * bits / 8];
  if (bits % 8 == 0) {
    for (const Hash& hash : hashes) next = std::copy_n(hash.begin(), bits / 8, next);
    return;
  }
  const auto low = [](uint32_t byte, uint32_t count) { return byte & ((1U << count) - 1); };
  auto held = static_cast<uint32_t>(first * bits % 8);
  uint32_t pending = held != 0 ? low(*next, held) : 0;
  for (const Hash& hash : hashes) {
    for (uint32_t taken = 0; taken < bits; taken += 8) {
      const uint32_t count = std::min(8U, bits - taken);
      pending |= low(hash[taken / 8], count) << held;
      held += count;
      if (held >= 8) {
        *next++ = static_cast<uint8_t>(pending);
        pending >>= 8;
        held -= 8;
      }
    }
  }
  if (held != 0) *next = static_cast<uint8_t>(pending);
}

}  // namespace kiln::impl::post
