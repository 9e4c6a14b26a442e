#pragma once

#include <cstdint>
#include <span>

namespace kiln::impl::trace {

inline constexpr uint32_t kPoseidon2Width = 179;

// Returns 16 constants for each of the 8 full rounds, and then one for each of the 20 partial ones,
// in Montgomery form.
std::span<const uint32_t> RoundConstants();

// Fills a row of the wide chip's main trace.
void Poseidon2Row(std::span<const uint32_t, 16> input, std::span<uint32_t, kPoseidon2Width> row);

}  // namespace kiln::impl::trace
