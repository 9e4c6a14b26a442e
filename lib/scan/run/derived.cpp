#include "scan/run/derived.hpp"

namespace kiln::impl::scan {

Resident& DerivedRules::With(std::span<const uint32_t> rules) {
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
    columns_[rule] = automata_.size() - 1;
  }
  return resident_.emplace(std::make_shared<Tables>(BuildTables(automata_, source_.encoding)));
}

}  // namespace kiln::impl::scan
