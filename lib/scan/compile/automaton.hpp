#pragma once

#include "scan/compile/graph.hpp"
#include "scan/syntax/pattern.hpp"

namespace kiln::impl::scan {

// A position automaton, with neither empty moves nor assertions. A match is a path from a first
// position to a last one, where each position takes one symbol. It may start anywhere.
struct Automaton {
  struct Position {
    uint32_t set;  // An index in `sets`. The set holds either bytes, or the edge alone.
    bool first;
    bool last;
    bool may_trigger = true;
    // A match of the whole pattern has at most so many bytes before it first takes this position,
    // if it has not passed a last one. It may be kUnbounded.
    uint32_t lead = 0;
  };

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(positions.size()); }
  [[nodiscard]] const Symbols& symbols(uint32_t position) const {
    return sets[positions[position].set];
  }
  // The reversed automaton numbers the positions from the other end.
  [[nodiscard]] Automaton Reversed() const;
  [[nodiscard]] uint32_t Mirrored(uint32_t position) const { return size() - 1 - position; }

  // These two find matches without a byte, which no trigger could.
  [[nodiscard]] bool MatchesEverything() const;
  [[nodiscard]] bool MatchesEmptyRegion() const;

  std::vector<Symbols> sets;
  std::vector<Position> positions;
  Graph follow;
};

// Keeps only what can change whether the pattern occurs. Throws PatternError.
Automaton BuildAutomaton(const Node& pattern, Encoding encoding);

// A match of (?s)a.*b may stay open across many pieces of a stream, and following it through each
// would take a pass for every such rule. These two derive automata with which the shared filter can
// tell that nothing has happened.
//
// This one occurs if a match begins and gets as far as a loop. All other matches are short-lived.
Automaton EntersLoop(Automaton automaton);
// This one occurs if a parked match (see nfa.hpp) could go on as far as the end, or another loop.
Automaton ExitsLoop(Automaton automaton);

// Symbols that no position tells apart share a class. The edge has the last class alone.
class SymbolClasses {
 public:
  explicit SymbolClasses(const Automaton& automaton);

  [[nodiscard]] size_t size() const { return members.size(); }
  // Returns the classes that a position takes.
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
