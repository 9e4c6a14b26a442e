#pragma once

#include "scan/syntax/pattern.hpp"

namespace kiln::impl::scan {

// Glushkov's construction, with assertions left as conditions on the links. The first position is
// the symbol before the match, and the last is the one after it.
struct GlushkovGraph {
  struct Link {
    uint32_t from, to;
    AssertionMask mask;
  };

  std::vector<Symbols> positions;
  std::vector<Link> links;
};

// Throws PatternError.
GlushkovGraph BuildGlushkovGraph(const Node& pattern);

// A measure of a pattern that is as quick as parsing, so that limits apply before any real work.
struct Size {
  uint64_t transitions = 0;  // Its automaton has at least so many.
  // The size of the smallest set of its characters such that every match passes one of them.
  uint64_t alternatives = 0;
};

Size SizeOf(const Node& pattern);

[[noreturn]] void RefuseTransitions();

}  // namespace kiln::impl::scan
