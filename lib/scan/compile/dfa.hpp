#pragma once

#include "scan/compile/automaton.hpp"

namespace kiln::impl::scan {

// Appends an anchored DFA to a rule's table, which has a row for each state and a column for each
// class. Returns a start state for each set of positions. Only the states that walks are likeliest
// to reach get rows, in at most `most_cells`; moves to the others lead to kGaveUp.
std::vector<uint16_t> AddDfa(std::vector<uint16_t>& cells, const Automaton& automaton,
                             const SymbolClasses& classes,
                             std::span<const std::span<const uint32_t>> starts,
                             uint64_t most_cells);

}  // namespace kiln::impl::scan
