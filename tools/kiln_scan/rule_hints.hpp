// Rule files that are valid, but probably not what their author meant.
#pragma once

#include "kiln_scan/rule_file.hpp"

namespace kiln::tools {

// For a line of id<TAB>regex whose id can only be a regex, and whose regex is a plain name.
void RefuseSwappedColumns(const Rule& rule, const std::string& path);

// `lines` is the text of each rule's line, or empty for a config.
void WarnOfLikelySlips(const RuleFile& file, std::span<const std::string_view> lines);

}  // namespace kiln::tools
