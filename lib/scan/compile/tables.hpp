#pragma once

#include "scan/compile/automaton.hpp"
#include "scan/compile/filter.hpp"

namespace kiln::impl::scan {

// Two bounds on a rule's attempts at a match, in bytes. Either may be kUnbounded.
struct Lengths {
  // Before its first trigger.
  uint32_t lead = 0;
  // While it has neither matched nor entered a loop of the rule's automaton.
  uint32_t before_loops = 0;
};

// Everything that a device, and the locator, need of a set of rules.
struct Tables {
  // False for a refused pattern, among others.
  [[nodiscard]] bool CanMatch(size_t rule) const { return headers[rule].positions != 0; }

  FilterTables filter;
  std::vector<RuleHeader> headers;
  std::vector<uint16_t> dfa_cells;
  std::vector<uint64_t> nfa_words;
  std::vector<Lengths> lengths;
  // Rows for the matches that have no byte, and so no trigger.
  std::vector<uint32_t> in_every_region;
  std::vector<uint32_t> in_empty_region;
};

// Appends an anchored DFA to a rule's table, which has a row for each state and a column for each
// class. Returns a start state for each set of positions. Only the states that walks are likeliest
// to reach get rows, in at most `most_cells`; moves to the others lead to kGaveUp.
std::vector<uint16_t> AddDfa(std::vector<uint16_t>& cells, const Automaton& automaton,
                             const SymbolClasses& classes,
                             std::span<const std::span<const uint32_t>> starts,
                             uint64_t most_cells);

inline uint32_t SetWords(const Automaton& automaton) { return (automaton.size() + 63) / 64; }

// The automaton as a bit-parallel NFA, with a bit for each position. In order:
// - an NfaWord for each word of a set;
// - for each class of symbols, the set of positions that take it;
// - jumps, of two words: some positions of one word, and the range of the targets that they share;
// - targets, of two words: the index of a word, and positions in it.
// A range is two 32-bit offsets from the start of all this, the first in the low half.
std::vector<uint64_t> NfaWords(const Automaton& automaton, const SymbolClasses& classes);

// Returns the positions that take any byte and lead to themselves. Once live, they stay so, and
// their match is called parked.
std::vector<uint64_t> ParkingPositions(const RuleHeader& header,
                                       std::span<const uint64_t> nfa_words);

Tables BuildTables(std::span<const Automaton> automata, Encoding encoding);

inline size_t RowWords(size_t rules) { return std::max<size_t>(1, (rules + 31) / 32); }
inline void SetBit(std::span<uint32_t> row, size_t rule) { row[rule / 32] |= 1U << (rule % 32); }
inline bool HasBit(std::span<const uint32_t> row, size_t rule) {
  return ((row[rule / 32] >> (rule % 32)) & 1) != 0;
}

inline std::vector<uint32_t> RulesIn(std::span<const uint32_t> row) {
  std::vector<uint32_t> rules;
  for (uint32_t word = 0; word < row.size(); ++word) {
    for (uint32_t bits = row[word]; bits != 0; bits &= bits - 1) {
      rules.push_back((32 * word) + static_cast<uint32_t>(std::countr_zero(bits)));
    }
  }
  return rules;
}

inline void AddBytelessMatches(const Tables& tables, bool is_empty, std::span<uint32_t> row) {
  const std::vector<uint32_t>& more = is_empty ? tables.in_empty_region : tables.in_every_region;
  for (size_t word = 0; word < more.size(); ++word) row[word] |= more[word];
}

}  // namespace kiln::impl::scan
