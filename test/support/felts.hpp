// What the tests of traces and commitments share.
#pragma once

#include "kiln/trace.h"
#include "support/vectors.hpp"

namespace kiln::test {

using Felts = std::vector<uint32_t>;
inline constexpr uint32_t kPoison = 0xdeadbeef;

// The generator that the vectors describe.
inline Felts Generated(const std::string& pattern, uint64_t count, uint32_t x) {
  Felts words(count * pattern.size());
  for (size_t i = 0; i < words.size(); ++i) {
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
    const std::array choices{x % KILN_TRACE_PRIME, x & 0xffffff01, x & 3,          0x01fffffeU,
                             x & 0xffffff,         x & 0xffff,     x & 0xffff3f01, x};
    words[i] = choices.at(std::string_view("fbo1thkw").find(pattern[i % pattern.size()]));
  }
  return words;
}

inline std::string Fnv1a(std::span<const uint32_t> words) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : std::as_bytes(words))
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

struct FeltDevice {
  [[nodiscard]] UniqueBuffer Holding(const Felts& words) const {
    UniqueBuffer buffer = NewBuffer(context.get(), std::max<size_t>(1, 4 * words.size()));
    Check(kiln_buffer_write(buffer.get(), 0, words.data(), 4 * words.size()));
    return buffer;
  }

  static Felts Contents(const UniqueBuffer& buffer, size_t count) {
    Felts words(count);
    Check(kiln_buffer_read(buffer.get(), 0, words.data(), 4 * count));
    return words;
  }

  UniqueContext context = Open(VariantUnderTest());
};

}  // namespace kiln::test
