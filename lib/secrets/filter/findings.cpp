#include "secrets/filter/findings.hpp"

#include <algorithm>

namespace kiln::impl::secrets {
namespace {

// A finding is compared with this many on each side. That bounds the time and memory for a line
// with very many findings.
constexpr size_t kMostNeighbours = 1000;

bool AreNeighbours(const Finding& earlier, const Finding& later) {
  return earlier.start.line == later.start.line || later.span.start < earlier.span.end;
}

// Before wrapped lines are joined, their breaks stand within a secret.
bool AreSameButForSpaces(std::string_view a, std::string_view b) {
  const auto skip = [](std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    return !text.empty();
  };
  for (; skip(a) && skip(b) && a.front() == b.front(); b.remove_prefix(1)) a.remove_prefix(1);
  return a.empty() && !skip(b);
}

}  // namespace

Findings::OfRule::OfRule(const Scope& scope) : candidates(scope, Candidates::Which::kNewInLayer) {
  for (const Requirement& requirement : scope.rule.required) {
    required.emplace_back(requirement, scope);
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

Findings::Findings(const Document& document, const Policy& policy)
    : drops_generic_(policy.drops_generic) {
  for (uint32_t depth = 0; depth < document.layers.size(); ++depth) {
    for (const Rule* const rule : document.layers[depth].rules) {
      rules_.emplace_back(Scope{*rule, document, depth, policy});
      if (!rules_.back().Advance()) rules_.pop_back();
    }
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
  if (!drops_generic_ || !finding.rule->is_generic || finding.is_of_path()) return false;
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

// Decoding often finds a secret again, such as a plain one beside an escape. So may a second look
// within a match.
bool Findings::IsRepeat() const {
  const Finding& finding = neighbours_[current_];
  if (finding.depth == 0 && !finding.is_second_look) return false;
  const auto rank = [&](size_t i) {
    return std::tuple(neighbours_[i].is_second_look, neighbours_[i].depth, i);
  };
  for (size_t i = 0; i < neighbours_.size(); ++i) {
    const Finding& other = neighbours_[i];
    if (other.rule == finding.rule && other.span.Overlaps(finding.span) &&
        rank(i) < rank(current_) &&
        (finding.is_second_look
             ? AreSameButForSpaces(other.secret, finding.secret)
             : other.start.line == finding.start.line && other.secret == finding.secret)) {
      return true;
    }
  }
  return false;
}

std::optional<Finding> Findings::Next() {
  while (current_ < neighbours_.size() || AddNeighbour()) {
    GatherNeighbours();
    const Finding& finding = neighbours_[current_];
    const bool is_reported = !IsRepeat() && !YieldsToSpecificRule(finding);
    ++current_;
    if (is_reported) return finding;
  }
  return std::nullopt;
}

}  // namespace kiln::impl::secrets
