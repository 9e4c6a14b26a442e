#pragma once

#include "kiln_secrets/finding.hpp"

namespace kiln::impl::tools::secrets {

// One rule's matches in a fragment, in order, without those that entropy, an allowlist or the
// marker rules out. The rule must apply to the fragment's path.
class Candidates {
 public:
  Candidates(const Rule& rule, const Fragment& fragment, const Policy& policy);

  std::optional<Finding> Next();

 private:
  std::optional<Finding> Examine(const Matches::Match& located, const Regex& regex);
  bool IsInLines(const Regex& regex, Span lines);

  const Rule& rule_;
  const Fragment& fragment_;
  Policy policy_;
  std::optional<Matches> matches_;
  std::optional<Finding> of_path_;
  Lines lines_;

  // A line is searched once for each regex, however many matches it has.
  Span searched_lines_;
  std::map<const Regex*, bool> is_in_searched_lines_;
};

}  // namespace kiln::impl::tools::secrets
