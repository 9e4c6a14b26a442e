#pragma once

#include <cstdint>
#include <span>

namespace kiln::impl::trace {

inline constexpr uint32_t kPoseidon2Width = 179;

// Fills a row of the wide chip's main trace.
void Poseidon2Row(std::span<const uint32_t, 16> input, std::span<uint32_t, kPoseidon2Width> row);

}  // namespace kiln::impl::trace
