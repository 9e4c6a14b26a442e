#pragma once

#include "scan/compile/graph.hpp"
#include "scan/syntax/parser.hpp"

namespace kiln::scan {

// A position automaton, with neither empty moves nor assertions. A match is a path from a first
// position to a last one, where each position takes one symbol. It may start anywhere.
struct Automaton {
  struct Position {
    uint32_t set;  // Either bytes, or the edge alone.
    bool first;
    bool last;
  };

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(positions.size()); }
  [[nodiscard]] const Symbols& symbols(uint32_t position) const {
    return sets[positions[position].set];
  }
  [[nodiscard]] Automaton Reversed() const;

  // The two kinds of match that have no byte.
  [[nodiscard]] bool MatchesEverything() const;
  [[nodiscard]] bool MatchesEmptyRegion() const;

  std::vector<Symbols> sets;
  std::vector<Position> positions;
  Graph follow;
};

// Keeps only what can change whether the pattern occurs. Throws PatternError.
Automaton BuildAutomaton(const Node& pattern);

// Symbols that no position tells apart share a class. The edge has the last to itself.
struct SymbolClasses {
  explicit SymbolClasses(const Automaton& automaton);

  std::array<uint8_t, 256> of_byte{};
  std::vector<uint32_t> examples;  // A symbol of each class.
};

}  // namespace kiln::scan
