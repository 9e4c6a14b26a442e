#pragma once

#include <cstdint>
#include <limits>
#include <optional>

namespace kiln::impl {

inline constexpr uint64_t kKiB = uint64_t{1} << 10;
inline constexpr uint64_t kMiB = uint64_t{1} << 20;
inline constexpr uint64_t kGiB = uint64_t{1} << 30;
inline constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();

constexpr uint64_t DivideUp(uint64_t value, uint64_t divisor) {
  return (value / divisor) + (value % divisor != 0 ? 1 : 0);
}

constexpr uint64_t RoundUp(uint64_t value, uint64_t step) { return DivideUp(value, step) * step; }

// Returns nothing if the product overflows.
constexpr std::optional<uint64_t> Product(uint64_t a, uint64_t b) {
  if (b != 0 && a > kUnlimited / b) return std::nullopt;
  return a * b;
}

}  // namespace kiln::impl
