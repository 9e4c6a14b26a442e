#pragma once

#include "common/source.hpp"
#include "kiln_secrets/config/config.hpp"
#include "kiln_secrets/locate/keywords.hpp"
#include "kiln_secrets/locate/lines.hpp"
#include "kiln_secrets/locate/locator.hpp"

namespace kiln::impl::tools::secrets {

struct Finding {
  const Rule* rule = nullptr;
  std::shared_ptr<const Origin> origin{};
  std::string match{};  // Without newlines at its ends.
  std::string secret{};
  float entropy = 0;
  Position start{};
  Position end{};  // Just past the match.

  // These are offsets in the text that was scanned.
  Span span{};                         // Of the match.
  Span sensitive{};                    // The secret, and any words of the match that follow it.
  std::vector<Span> secrets_within{};  // What is sensitive in this finding and all that overlap it.

  // Such a rule finds a file, on line 1 and with no secret.
  [[nodiscard]] bool is_of_path() const { return !rule->regex; }
  [[nodiscard]] std::string commit() const { return origin->commit ? origin->commit->hash : ""; }
};

// A file, or a run of lines that a change adds, with the rules that the first stage admits for it.
struct Fragment {
  std::shared_ptr<const Origin> origin;
  Text text;
  std::vector<const Rule*> rules;
  const KeywordFilter* keywords;  // Null if the device has looked for them.
  Locator::Occurs may_occur;
};

// What turns matches into findings.
struct Policy {
  const Config* config;
  bool obeys_marker;  // A line that has gitleaks:allow gives no finding.
};

}  // namespace kiln::impl::tools::secrets
