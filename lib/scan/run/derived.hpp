#pragma once

#include <functional>
#include <map>

#include "scan/compile/rules.hpp"
#include "scan/run/resident.hpp"

namespace kiln::impl::scan {

// A second set of rules, with one derived from each of some of the user's. Few texts need any, so
// they are compiled when one does.
class DerivedRules {
 public:
  using Derive = std::function<Automaton(uint32_t rule, Automaton automaton)>;

  DerivedRules(const Source& source, Derive derive) : source_(source), derive_(std::move(derive)) {}

  // Returns tables that have at least these rules.
  Resident& With(std::span<const uint32_t> rules);
  // Returns a rule's bit in the rows of those tables.
  [[nodiscard]] size_t column(uint32_t rule) const { return columns_.at(rule); }

 private:
  const Source& source_;
  Derive derive_;
  std::map<uint32_t, size_t> columns_;
  std::vector<Automaton> automata_;
  std::optional<Resident> resident_;
};

}  // namespace kiln::impl::scan
