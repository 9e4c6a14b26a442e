#pragma once

#include "secrets/filter/candidates.hpp"

namespace kiln::impl::secrets {

// The findings of a rule that another one requires.
class Companions {
 public:
  Companions(const Requirement& requirement, const Scope& scope);

  // Positions must come in order.
  bool AreNear(Position position);

 private:
  void Pull();
  void Remember(Position position);

  uint64_t within_lines_;
  uint64_t within_columns_;
  std::optional<Candidates> candidates_;
  std::optional<Position> next_;
  // This maps each column to the last line so far on which a finding starts there.
  std::map<uint64_t, uint64_t> lines_by_column_;
};

}  // namespace kiln::impl::secrets
