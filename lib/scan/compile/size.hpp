#pragma once

#include "scan/syntax/node.hpp"

namespace kiln::impl::scan {

// How large a pattern is, told in the time that parsing takes.
struct Size {
  uint64_t transitions = 0;  // Its automaton has at least so many.
  // The fewest of its characters that every match passes one of.
  uint64_t alternatives = 0;
};

Size SizeOf(const Node& pattern);

}  // namespace kiln::impl::scan
