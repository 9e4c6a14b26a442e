#pragma once

#include "scan/compile/automaton.hpp"

namespace kiln::impl::scan {

// Anchored DFAs for one rule, in one table: a row for each state, a column for each class.
struct Dfa {
  // Adds a DFA for `automaton` with a start state for each set of positions, and returns those. It
  // has rows only for the states that walks are likeliest to reach, in at most `most_cells`. Moves
  // to the others lead to kGaveUp.
  std::vector<uint16_t> Add(const Automaton& automaton, const SymbolClasses& classes,
                            std::span<const std::span<const uint32_t>> starts, uint64_t most_cells);

  std::vector<uint16_t> cells;
};

}  // namespace kiln::impl::scan
