#pragma once

#include "scan/syntax/parser.hpp"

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
GlushkovGraph DraftOf(const Node& pattern);

[[noreturn]] void RefuseTransitions();

}  // namespace kiln::impl::scan
