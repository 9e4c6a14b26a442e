#pragma once

#include "scan/syntax/node.hpp"

namespace kiln::scan {

// What a pattern's automaton will hold, at least, told in the time that parsing takes.
struct Size {
  uint64_t transitions = 0;
  // The fewest positions that every match passes one of.
  uint64_t alternatives = 0;
};

Size SizeOf(const Node& pattern);

}  // namespace kiln::scan
