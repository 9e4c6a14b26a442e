#include "secrets/filter/companions.hpp"

#include <algorithm>

#include "secrets/filter/allowlists.hpp"

namespace kiln::impl::secrets {
namespace {

// Adding this to a line or a column cannot overflow.
constexpr uint64_t kNoBound = INT64_MAX;

}  // namespace

Companions::Companions(const Requirement& requirement, const Scope& scope)
    : within_lines_(requirement.within_lines.value_or(kNoBound)),
      within_columns_(requirement.within_columns.value_or(kNoBound)) {
  const auto& rules = scope.policy.config->rules;
  const auto rule = rules.find(requirement.id);
  if (rule == rules.end() || !AppliesTo(rule->second, *scope.document.origin)) return;
  candidates_.emplace(Scope{rule->second, scope.document, scope.depth, scope.policy},
                      Candidates::Which::kAll);
  Pull();
}

void Companions::Pull() {
  const std::optional<Finding> finding = candidates_ ? candidates_->Next() : std::nullopt;
  next_ = finding ? std::optional(finding->start) : std::nullopt;
}

void Companions::Remember(Position position) {
  const auto added = lines_by_column_.insert_or_assign(position.column, position.line).first;
  // Of three findings on a line, the middle one is dropped if the outer two are near all that it
  // is.
  if (added == lines_by_column_.begin() || std::prev(added) == lines_by_column_.begin()) return;
  const auto [column, line] = *std::prev(added, 2);
  if (line == position.line && (position.column - column) / 2 <= within_columns_) {
    lines_by_column_.erase(std::prev(added));
  }
}

bool Companions::AreNear(Position position) {
  const std::pair furthest(position.line + within_lines_, position.column + within_columns_);
  const uint64_t first_column = position.column - std::min(position.column, within_columns_);
  // Columns that have been passed can matter only to another line.
  const uint64_t first_kept = within_lines_ == 0 ? first_column : 0;
  while (next_ && std::pair(next_->line, next_->column) <= furthest) {
    const uint64_t column = within_columns_ == kNoBound ? 1 : next_->column;
    if (column >= first_kept) Remember({.line = next_->line, .column = column});
    Pull();
  }
  lines_by_column_.erase(lines_by_column_.begin(), lines_by_column_.lower_bound(first_kept));

  auto entry = lines_by_column_.lower_bound(first_column);
  while (entry != lines_by_column_.end() && entry->first <= furthest.second) {
    if (entry->second + within_lines_ >= position.line) return true;
    entry = lines_by_column_.erase(entry);
  }
  return false;
}

}  // namespace kiln::impl::secrets
