#pragma once

#include "common/json.hpp"
#include "kiln_bench/suites.hpp"

namespace kiln::tools {

Json Tune(uint32_t provider, uint64_t n, uint64_t memory_limit);

// Returns the exit status. A failure is part of the report, not the end of it.
int Report(BenchSettings settings, const std::string& output);

}  // namespace kiln::tools
