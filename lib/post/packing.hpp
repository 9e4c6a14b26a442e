#pragma once

#include <cstdint>
#include <span>

#include "post/hash.hpp"

namespace kiln::impl::post {

// Writes the low `bits` of each hash as labels `first` onward, least significant bit first. Earlier
// labels are kept, and the rest of the last byte becomes zero.
void PackLabels(std::span<const Hash> hashes, uint32_t bits, uint64_t first,
                std::span<uint8_t> output);

}  // namespace kiln::impl::post
