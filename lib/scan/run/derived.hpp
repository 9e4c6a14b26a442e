#pragma once

#include <functional>
#include <map>

#include "scan/compile/rules.hpp"
#include "scan/run/kernels.hpp"

namespace kiln::impl::scan {

// A second set of rules, with one derived from each of some of the user's. Few texts need any, so
// they are compiled when one does.
class DerivedRules {
 public:
  using Derive = std::function<Automaton(uint32_t rule, Automaton automaton)>;

  DerivedRules(const Source& source, Derive derive) : source_(source), derive_(std::move(derive)) {}

  // Returns tables that have at least these rules.
  Resident& With(std::span<const uint32_t> rules);
  // Returns a rule's number in those tables.
  [[nodiscard]] uint32_t column(uint32_t rule) const { return columns_.at(rule); }

 private:
  const Source& source_;
  Derive derive_;
  std::map<uint32_t, uint32_t> columns_;
  std::vector<Automaton> automata_;
  std::optional<Resident> resident_;
};

inline Resident& DerivedRules::With(std::span<const uint32_t> rules) {
  const auto is_known = [&](uint32_t rule) { return columns_.contains(rule); };
  if (resident_ && std::ranges::all_of(rules, is_known)) return *resident_;
  resident_.reset();
  // The rules of earlier texts are kept, but only a few, since each addition compiles them again.
  constexpr size_t kMostUnused = 64;
  if (automata_.size() > rules.size() + kMostUnused) {
    columns_.clear();
    automata_.clear();
  }
  for (const uint32_t rule : rules) {
    if (is_known(rule)) continue;
    const Node pattern = Parse(source_.patterns[rule], source_.encoding);
    automata_.push_back(derive_(rule, BuildAutomaton(pattern, source_.encoding)));
    columns_[rule] = static_cast<uint32_t>(automata_.size() - 1);
  }
  return resident_.emplace(std::make_shared<Tables>(BuildTables(automata_, source_.encoding)));
}

}  // namespace kiln::impl::scan
