#pragma once

#include "kiln_bench/suites.hpp"

namespace kiln::impl::tools {

// The labels a second that a card's arithmetic alone, and its memory alone, would allow at this N
// and lookup gap.
std::vector<Contender> CardLimits(uint32_t id, uint64_t n, uint32_t gap);

}  // namespace kiln::impl::tools
