#pragma once

#include "scan/compile/text_kinds.hpp"
#include "scan/compile/window.hpp"

namespace kiln::impl::scan {

// Estimates how often windows occur. This affects only speed.
//
// Letter frequencies cannot tell that "https://" and "token" are everywhere, but the rules can:
// what many of them spell is common in the text that they are meant for.
class Odds {
 public:
  explicit Odds(std::span<const Automaton> automata);

  [[nodiscard]] float Of(const Window& window) const;

 private:
  // The chance that one of `third` follows, after the likeliest of the two before.
  [[nodiscard]] float OfFollowing(Codes first, Codes second, Codes third) const;

  // How many rules spell each two and each three codes in a row.
  std::vector<uint32_t> pairs_, triples_;
};

struct TriggerChoice {
  // Every match passes one of these, and together they hit as seldom as possible. The filter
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
