#pragma once

#include <span>

#include "secrets/config/config.hpp"
#include "secrets/origin.hpp"

namespace kiln::impl::secrets {

// What an allowlist looks at in a finding.
struct Subjects {
  std::string_view secret;
  std::string_view match;
  std::function<bool(const Regex&)> is_in_line;
};

// Without `found`, only the path and the commit can satisfy a list.
bool AnyAllows(std::span<const Allowlist> lists, const Origin& origin,
               const Subjects* found = nullptr);

// Returns a code for which of the config's regexes a path matches. A text gives the same findings
// under all paths that have one code, and in all commits that no allowlist names.
std::string TreatmentOf(const std::string& path, const Config& config);
std::set<std::string> CommitsNamedIn(const Config& config);

// Judges by the rule's path and its own allowlists.
bool AppliesTo(const Rule& rule, const Origin& origin);

}  // namespace kiln::impl::secrets
