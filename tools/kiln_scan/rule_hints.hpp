// Rule files that are valid, but probably not what their author meant.
#pragma once

#include "kiln_scan/rule_file.hpp"

namespace kiln::impl::tools {

// Refuses lines of id<TAB>regex whose columns are plainly swapped, and warns where they may be.
void CheckOrderOfColumns(const RuleFile& file);

// `lines` is the text of each rule's line, or empty for a config.
void WarnOfLikelyMistakes(const RuleFile& file, std::span<const std::string_view> lines);

}  // namespace kiln::impl::tools
