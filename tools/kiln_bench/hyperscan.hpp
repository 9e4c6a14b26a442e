#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "kiln_scan/rule_file.hpp"

namespace kiln::impl::tools {

// Scans regions in block mode on `threads` threads, and returns how many pairs match.
using PeerScan = std::function<uint64_t(std::span<const std::string_view> regions)>;

// Loads Hyperscan or Vectorscan at run time. If it is not installed or refuses a rule, this says
// why and returns an empty function.
PeerScan Hyperscan(const std::vector<Rule>& rules, unsigned threads);

}  // namespace kiln::impl::tools
