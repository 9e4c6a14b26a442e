// Measured rows, for people and for programs.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "kiln_bench/measure.hpp"

namespace kiln::impl::tools {

// `unit` is what the rates count, such as "labels".
nlohmann::ordered_json Rows(const std::vector<Contender>& contenders, const std::string& unit);
void Print(const std::vector<Contender>& contenders, const std::string& unit, bool as_json);

}  // namespace kiln::impl::tools
