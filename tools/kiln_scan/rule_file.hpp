#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::impl::tools {

struct Rule {
  std::string id;
  std::string regex;
  uint64_t line;
  std::vector<uint32_t> columns{};  // For a rewritten regex: where each byte was in the user's.
  // What the rule needs and Kiln lacks. `regex` is then one that the library refuses.
  std::string lack{};

  // The reason to give the user for the library's refusal.
  [[nodiscard]] std::string ReasonFor(const std::string& refusal) const {
    return lack.empty() ? refusal : lack;
  }

  // The user's column, for one of `regex`.
  [[nodiscard]] uint64_t ColumnOf(uint64_t column) const {
    return columns.empty() ? column : columns[std::min<size_t>(column, columns.size()) - 1];
  }
};

struct RuleFile {
  std::string path;
  std::vector<Rule> rules;
  // Whether its regexes take characters, as gitleaks' do. Empty if the user is to say.
  std::optional<bool> is_utf8{};
};

// Lines of `id<TAB>regex` or bare regexes, whose id is their line number; a file of Hyperscan's; or
// a gitleaks config.
RuleFile ReadRules(const std::string& path);

// Says each refusal, with its file, line, id and column. Then it fails, unless they are to be
// skipped and some rule is left.
scan::Rules Compile(const RuleFile& file, scan::RuleOptions options);

}  // namespace kiln::impl::tools
