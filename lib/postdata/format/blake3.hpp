#pragma once

#include <array>
#include <cstdint>

namespace kiln::impl::postdata {

// Unkeyed BLAKE3 of exactly one block, which is all that a commitment needs.
std::array<uint8_t, 32> Blake3(const std::array<uint8_t, 64>& block);

}  // namespace kiln::impl::postdata
