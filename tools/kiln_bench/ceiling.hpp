#pragma once

#include <cstdint>

namespace kiln::impl::tools {

// Returns the labels a second if ChaCha's quarter rounds were the only work, on every core with the
// widest vectors, no memory and no shuffles between rounds. No CPU kernel can be faster.
double MeasureCeiling(uint64_t n, unsigned threads, double seconds);

}  // namespace kiln::impl::tools
