#pragma once

#include "kiln_bench/suites.hpp"

namespace kiln::impl::tools {

// Tunes labels on each provider at each N, and prints the plans.
void TuneAll(const BenchSettings& settings, bool as_json);

// Returns the exit status. A failure is part of the report, not the end of it.
int Report(BenchSettings settings, const std::string& output);

}  // namespace kiln::impl::tools
