#pragma once

#include "scan/compile/graph.hpp"
#include "scan/syntax/parser.hpp"

namespace kiln::impl::scan {

// A position automaton, with neither empty moves nor assertions. A match is a path from a first
// position to a last one, where each position takes one symbol. It may start anywhere.
struct Automaton {
  struct Position {
    uint32_t set;  // Either bytes, or the edge alone.
    bool first;
    bool last;
    bool may_trigger = true;
  };

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(positions.size()); }
  [[nodiscard]] const Symbols& symbols(uint32_t position) const {
    return sets[positions[position].set];
  }
  // It numbers the positions from the other end.
  [[nodiscard]] Automaton Reversed() const;
  [[nodiscard]] uint32_t Mirrored(uint32_t position) const { return size() - 1 - position; }

  // The two kinds of match that have no byte.
  [[nodiscard]] bool MatchesEverything() const;
  [[nodiscard]] bool MatchesEmptyRegion() const;

  std::vector<Symbols> sets;
  std::vector<Position> positions;
  Graph follow;
};

// Keeps only what can change whether the pattern occurs. Throws PatternError.
Automaton BuildAutomaton(const Node& pattern, Encoding encoding);

// Any match holds a shortest one, which never enters a first position or leaves a last one. This
// is what removes a leading .* or the end of x{50,1000}.
void KeepShortestMatches(Automaton& automaton);

// Symbols that no position tells apart share a class. The edge has the last to itself.
class SymbolClasses {
 public:
  explicit SymbolClasses(const Automaton& automaton);

  [[nodiscard]] size_t size() const { return members.size(); }
  // Those that a position takes.
  [[nodiscard]] std::span<const uint16_t> Of(const Automaton::Position& position) const {
    return std::span(in_sets_)
        .first(first_of_set_[position.set + 1])
        .subspan(first_of_set_[position.set]);
  }

  std::array<uint8_t, 256> of_byte{};
  std::vector<Symbols> members;

 private:
  std::vector<uint16_t> in_sets_;
  std::vector<size_t> first_of_set_;
};

}  // namespace kiln::impl::scan
