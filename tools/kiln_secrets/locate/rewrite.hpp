// Patterns that are derived from a rule's regex.
#pragma once

#include <optional>
#include <string>

namespace kiln::impl::tools::secrets {

// Removes the names of groups, which Go and RE2 restrict in different ways, and \Q, which may be
// left open. The functions below take only valid patterns in this form.
std::string Normalised(const std::string& pattern);

// Rewrites a pattern for a text that is cut short: wherever it needs a character, the text's end
// will do too. So if the first match stops short of that end, nothing that follows could change it.
// If it reaches the end, then no match starts earlier.
std::string OpenEnded(const std::string& pattern);

// Returns whether the pattern repeats, without bound, something that can match the empty text.
// Which match RE2 then prefers depends on how the pattern is written, so OpenEnded may prefer
// another.
bool HasEmptyLoop(const std::string& pattern);

struct Core {
  std::string pattern;
  size_t most_lead_bytes;
};

// Removes an optional start of bounded length, such as the \w{0,50}? of most of gitleaks' rules.
// With that start, RE2's automaton has many times the states.
std::optional<Core> WithoutLead(const std::string& pattern);

}  // namespace kiln::impl::tools::secrets
