#pragma once

#include <cstdint>

namespace kiln::impl::tools {

// Labels a second if the ChaCha quarter rounds were all there is to do: every core, the widest
// vectors, no memory and no shuffles between rounds. No CPU kernel can be faster.
double MeasureCeiling(uint64_t n, unsigned threads, double seconds);

}  // namespace kiln::impl::tools
