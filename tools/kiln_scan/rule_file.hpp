#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::tools {

struct Rule {
  std::string id;
  std::string regex;
  uint64_t line;
  std::vector<uint32_t> columns{};  // For a rewritten regex: where each byte was in the user's.

  // The user's column, for one of `regex`.
  [[nodiscard]] uint64_t ColumnOf(uint64_t column) const {
    return columns.empty() ? column : columns[std::min<size_t>(column, columns.size()) - 1];
  }
};

struct RuleFile {
  std::string path;
  std::vector<Rule> rules;
  bool is_config = false;  // Of gitleaks, whose regexes are Go's: they take UTF-8 characters.
};

// Lines of `id<TAB>regex` or bare regexes, whose id is their line number; a file of Hyperscan's; or
// a gitleaks config.
RuleFile ReadRules(const std::string& path);

// Says each refusal, with its file, line, id and column. Then it fails, unless they are to be
// skipped and some rule is left.
scan::Rules Compile(const RuleFile& file, scan::RuleOptions options);

}  // namespace kiln::tools
