#pragma once

#include "common/source.hpp"
#include "kiln_secrets/config/config.hpp"
#include "kiln_secrets/locate/lines.hpp"
#include "kiln_secrets/locate/matches.hpp"

namespace kiln::impl::tools::secrets {

struct Finding {
  const Rule* rule = nullptr;
  std::shared_ptr<const Origin> origin{};
  std::string match{};  // Newlines at its ends are trimmed.
  std::string secret{};
  float entropy = 0;
  Position start{};
  Position end{};  // The end is just past the match.

  // These are offsets in the text that was scanned.
  Span span{};       // This covers the match.
  Span sensitive{};  // This covers the secret, and any words of the match after it.
  // These are the sensitive spans of this finding and of all that overlap it.
  std::vector<Span> secrets_within{};

  // A rule without a regex finds a file, on line 1 and with no secret.
  [[nodiscard]] bool is_of_path() const { return !rule->regex; }
  [[nodiscard]] std::string commit() const { return origin->commit ? origin->commit->hash : ""; }
};

// A file, or a run of lines that a change adds, with the rules that the first stage admits for it.
struct Fragment {
  std::shared_ptr<const Origin> origin;
  Text text;
  std::vector<const Rule*> rules;
};

// What turns matches into findings.
struct Policy {
  const Config* config;
  bool obeys_marker;  // A line that has gitleaks:allow gives no finding.
};

}  // namespace kiln::impl::tools::secrets
