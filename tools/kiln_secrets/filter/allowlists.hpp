#pragma once

#include <span>

#include "common/source.hpp"
#include "kiln_secrets/config/config.hpp"

namespace kiln::impl::tools::secrets {

// What an allowlist looks at in a finding.
struct Subjects {
  std::string_view secret;
  std::string_view match;
  std::function<bool(const Regex&)> is_in_line;
};

// Without `found`, only the path and the commit can satisfy a list.
bool AnyAllows(std::span<const Allowlist> lists, const Origin& origin,
               const Subjects* found = nullptr);

// Judges by the rule's path and its own allowlists.
bool AppliesTo(const Rule& rule, const Origin& origin);

}  // namespace kiln::impl::tools::secrets
