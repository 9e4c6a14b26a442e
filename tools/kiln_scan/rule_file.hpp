#pragma once

#include <string>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::tools {

struct Rule {
  std::string id;
  std::string regex;
  uint64_t line;
};

// Lines of `id<TAB>regex` or bare regexes, whose id is their line number; or a gitleaks config.
std::vector<Rule> ReadRules(const std::string& path);

// Says each refusal, with its file, line, id and column, and then fails.
scan::Rules Compile(const std::vector<Rule>& rules, const std::string& path);

}  // namespace kiln::tools
