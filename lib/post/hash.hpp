#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace kiln::impl::post {

static_assert(std::endian::native == std::endian::little, "words are copied as they lie in memory");

// Compares bytewise from the first byte, as a proof of work does.
using Hash = std::array<uint8_t, 32>;

// What a position is hashed with.
struct Key {
  std::array<uint8_t, 32> id{};
  std::array<uint8_t, 32> salt{};

  bool operator==(const Key&) const = default;
};

// The size of ROMix's state, and of each of the N entries in its table.
inline constexpr uint64_t kEntryBytes = 128;

}  // namespace kiln::impl::post
