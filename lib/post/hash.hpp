#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace kiln::impl::post {

static_assert(std::endian::native == std::endian::little, "words are copied as they lie in memory");

// Hashes compare bytewise from the first byte, as a proof of work does.
using Hash = std::array<uint8_t, 32>;

// What a position is hashed with.
struct Key {
  std::array<uint8_t, 32> id{};
  std::array<uint8_t, 32> salt{};

  bool operator==(const Key&) const = default;
};

// The size of ROMix's state, and of each of the N entries in its table.
inline constexpr uint64_t kEntryBytes = 128;

// Writes the low `bits` of each hash as labels `first` onward, least significant bit first. Earlier
// labels are kept, and the rest of the last byte becomes zero.
void PackLabels(std::span<const Hash> hashes, uint32_t bits, uint64_t first,
                std::span<uint8_t> output);

}  // namespace kiln::impl::post
