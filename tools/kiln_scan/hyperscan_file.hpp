// Hyperscan's pattern files, which have a line of id:/regex/flags for each rule.
#pragma once

#include "kiln_scan/rule_file.hpp"

namespace kiln::impl::tools {

// Judges by the first line that is neither blank nor a comment.
bool IsHyperscanFile(std::string_view text);

// Returns nothing for a line that has no rule, or whose matches Hyperscan would not report. The
// regex is rewritten where PCRE's syntax differs from RE2's.
std::optional<Rule> ReadHyperscanLine(std::string_view line, uint64_t number,
                                      const std::string& path);

}  // namespace kiln::impl::tools
