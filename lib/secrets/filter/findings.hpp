#pragma once

#include <deque>
#include <list>

#include "secrets/filter/companions.hpp"

namespace kiln::impl::secrets {

// A document's findings, in order of their start. It holds only a few at a time.
class Findings {
 public:
  Findings(const Document& document, const Policy& policy);

  std::optional<Finding> Next();

 private:
  // One scope's candidates that have the findings which the rule requires nearby.
  struct OfRule {
    explicit OfRule(const Scope& scope);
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
  [[nodiscard]] bool IsRepeat() const;

  bool drops_generic_;
  std::list<OfRule> rules_;
  // The current finding, and those before and after it that share its line or overlap it.
  std::deque<Finding> neighbours_;
  size_t current_ = 0;
};

}  // namespace kiln::impl::secrets
