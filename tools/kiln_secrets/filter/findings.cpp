#include "kiln_secrets/filter/findings.hpp"

#include <algorithm>

namespace kiln::impl::tools::secrets {
namespace {

// A finding is compared with this many on each side. That bounds the time and memory for a line
// with very many findings.
constexpr size_t kMostNeighbours = 1000;

bool AreNeighbours(const Finding& earlier, const Finding& later) {
  return earlier.start.line == later.start.line || later.span.start < earlier.span.end;
}

}  // namespace

Findings::OfRule::OfRule(const Rule& rule, const Fragment& fragment, const Policy& policy)
    : candidates(rule, fragment, policy) {
  for (const Requirement& requirement : rule.required) {
    required.emplace_back(requirement, fragment, policy);
  }
}

bool Findings::OfRule::Advance() {
  while (std::optional<Finding> candidate = candidates.Next()) {
    next = std::move(*candidate);
    if (std::ranges::all_of(required, [&](Companions& all) { return all.AreNear(next.start); }))
      return true;
  }
  return false;
}

Findings::Findings(const Fragment& fragment, const Policy& policy) {
  for (const Rule* const rule : fragment.rules) {
    rules_.emplace_back(*rule, fragment, policy);
    if (!rules_.back().Advance()) rules_.pop_back();
  }
}

bool Findings::AddNeighbour() {
  if (rules_.empty()) return false;
  const auto first = std::ranges::min_element(rules_, {}, [](const OfRule& rule) {
    return std::pair(rule.next.start.line, rule.next.start.column);
  });
  neighbours_.push_back(std::move(first->next));
  if (!first->Advance()) rules_.erase(first);
  return true;
}

void Findings::GatherNeighbours() {
  const Finding& finding = neighbours_[current_];
  while (current_ > kMostNeighbours ||
         (current_ > 0 && !AreNeighbours(neighbours_.front(), finding))) {
    neighbours_.pop_front();
    --current_;
  }
  while (neighbours_.size() <= current_ + kMostNeighbours &&
         AreNeighbours(finding, neighbours_.back())) {
    if (!AddNeighbour()) return;
  }
}

bool Findings::YieldsToSpecificRule(const Finding& finding) const {
  if (!finding.rule->is_generic || finding.is_of_path()) return false;
  const auto covers = [&](const Finding& other) {
    return !other.rule->is_generic && !other.is_of_path() &&
           other.start.line == finding.start.line &&
           other.secret.find(finding.secret) != std::string::npos;
  };
  // The covering finding is nearly always close by, so the search starts at the current one.
  const auto here = neighbours_.begin() + static_cast<ptrdiff_t>(current_);
  return std::any_of(here - (current_ > 0 ? 1 : 0), neighbours_.end(), covers) ||
         std::any_of(neighbours_.begin(), here, covers);
}

std::vector<Span> Findings::SecretsWithin(const Finding& finding) const {
  std::vector<Span> spans;
  for (const Finding& other : neighbours_) {
    if (other.span.start >= finding.span.end) return spans;
    if (other.sensitive.end > finding.span.start) spans.push_back(other.sensitive);
  }
  // The match may hold more findings than the list of neighbours had room for.
  if (!rules_.empty())
    spans.push_back({.start = neighbours_.back().span.start, .end = finding.span.end});
  return spans;
}

std::optional<Finding> Findings::Next() {
  while (current_ < neighbours_.size() || AddNeighbour()) {
    GatherNeighbours();
    Finding finding = neighbours_[current_];
    const bool is_reported = !YieldsToSpecificRule(finding);
    ++current_;
    if (!is_reported) continue;
    finding.secrets_within = SecretsWithin(finding);
    return finding;
  }
  return std::nullopt;
}

}  // namespace kiln::impl::tools::secrets
