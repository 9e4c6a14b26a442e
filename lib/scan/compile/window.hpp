#pragma once

#include "scan/compile/automaton.hpp"

namespace kiln::impl::scan {

// The bytes that a match may have at each of eight consecutive places. Past its end, all are
// allowed.
using Window = std::array<Symbols, kPlaces>;

// The windows that start with each position of an automaton.
//
// Paths through characters beyond ASCII get windows of their own. Such a character shifts all that
// follows it, so that together with the others it would blur every later place.
class Windows {
 public:
  Windows(const Automaton& automaton, Encoding encoding);

  // Returns one window that covers all paths.
  [[nodiscard]] const Window& Whole(uint32_t position) const { return whole_[position]; }
  // Returns the window that nearly all hits will be for.
  [[nodiscard]] const Window& Usual(uint32_t position) const;
  // Returns several narrower windows that together cover all paths.
  [[nodiscard]] std::vector<Window> Sharp(uint32_t position) const;

 private:
  // A foreign position takes only bytes beyond ASCII.
  [[nodiscard]] bool IsForeign(uint32_t position) const;
  [[nodiscard]] std::vector<Window> Along(bool foreign_paths) const;

  const Automaton& automaton_;
  Encoding encoding_;
  std::vector<Window> whole_;
  std::vector<Window> native_;  // These avoid foreign positions. It is empty if none exist.
};

}  // namespace kiln::impl::scan
