#pragma once

#include "scan/compile/codes.hpp"
#include "scan/compile/window.hpp"

namespace kiln::impl::scan {

// Estimates how often windows occur. It steers speed alone.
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

}  // namespace kiln::impl::scan
