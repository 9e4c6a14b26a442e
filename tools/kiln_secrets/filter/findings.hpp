#pragma once

#include <deque>
#include <list>

#include "kiln_secrets/filter/companions.hpp"

namespace kiln::impl::tools::secrets {

// A fragment's findings, in order of their start. It holds only a few at a time.
class Findings {
 public:
  Findings(const Fragment& fragment, const Policy& policy);

  std::optional<Finding> Next();

 private:
  // One rule's candidates that have the findings which the rule requires nearby.
  struct OfRule {
    OfRule(const Rule& rule, const Fragment& fragment, const Policy& policy);
    // Returns false if the rule has no further candidate.
    bool Advance();

    Candidates candidates;
    std::list<Companions> required;
    Finding next;
  };

  // Returns false if no rule has a further finding.
  bool AddNeighbour();
  void GatherNeighbours();
  [[nodiscard]] bool YieldsToSpecificRule(const Finding& finding) const;
  [[nodiscard]] std::vector<Span> SecretsWithin(const Finding& finding) const;

  std::list<OfRule> rules_;
  // The current finding, and those before and after it that share its line or overlap it.
  std::deque<Finding> neighbours_;
  size_t current_ = 0;
};

}  // namespace kiln::impl::tools::secrets
