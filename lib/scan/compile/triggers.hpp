#pragma once

#include "scan/compile/odds.hpp"

namespace kiln::impl::scan {

struct TriggerChoice {
  // Every match passes one of these, and together they are as seldom tried as can be. The filter
  // looks for their windows, wherever in the pattern they lie. One that takes the edge is tried
  // once for each region.
  std::vector<uint32_t> positions{};
  // Whether another part of the pattern would do too, for texts that are full of these.
  bool has_spares = false;
};

TriggerChoice ChooseTriggers(const Automaton& automaton, const Windows& windows, const Odds& odds);

// After this, ChooseTriggers gives the spares of `triggers`, which must have some.
void LeaveOnlySpares(Automaton& automaton, std::span<const uint32_t> triggers);

}  // namespace kiln::impl::scan
