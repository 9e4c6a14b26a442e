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
  // If the regex was rewritten, this has each byte's original column.
  std::vector<uint32_t> columns{};
  // This names a feature that the rule needs and Kiln lacks. `regex` is then invalid on purpose, so
  // that the library refuses it.
  std::string lack{};
  // Whether the regex takes a last line break, where the user's only looks at it.
  bool takes_last_break = false;

  // Returns the reason to give the user for the library's refusal.
  [[nodiscard]] std::string ReasonFor(const std::string& refusal) const {
    return lack.empty() ? refusal : lack;
  }

  // Converts a column of `regex` to the column that the user wrote.
  [[nodiscard]] uint64_t ColumnOf(uint64_t column) const {
    return columns.empty() ? column : columns[std::min<size_t>(column, columns.size()) - 1];
  }
};

struct RuleFile {
  std::string path;
  std::vector<Rule> rules;
  // This says whether the regexes take characters, as gitleaks' do. If it is empty, --utf8 decides.
  std::optional<bool> is_utf8{};
};

// Reads a gitleaks config, a file of Hyperscan's, or lines of `id<TAB>regex`. The id of a bare
// regex is its line number.
RuleFile ReadRules(const std::string& path);

// Gives the rules whose spans would be wrong a `lack`.
void RequireExactSpans(RuleFile& file);

// Says each refusal, with its file, line, id and column. Then it fails, unless they are to be
// skipped and some rule is left.
scan::Rules Compile(const RuleFile& file, scan::RuleOptions options);

}  // namespace kiln::impl::tools
