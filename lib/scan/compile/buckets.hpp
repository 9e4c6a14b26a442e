#pragma once

#include "scan/compile/codes.hpp"
#include "scan/compile/window.hpp"

namespace kiln::impl::scan {

// What the kernels know of a window.
struct Outline {
  explicit Outline(const Window& window);

  // The codes of the byte before the window, and then those of its places.
  std::array<Codes, kPlaces + 1> codes{};
  // The bits in which all bytes of each place agree, and their values, the first place lowest.
  uint64_t mask = 0;
  uint64_t value = 0;
  Symbols run_bytes = kAnyByte;  // Those that every place allows.
};

// For each window a bucket, below kBuckets. The filter cannot tell a bucket's windows apart, so it
// also passes mixtures of them; the choice keeps those rare.
std::vector<uint32_t> ChooseBuckets(std::span<const Outline> windows);

}  // namespace kiln::impl::scan
