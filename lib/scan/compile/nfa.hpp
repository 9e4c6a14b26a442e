#pragma once

#include "scan/compile/automaton.hpp"

namespace kiln::impl::scan {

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

}  // namespace kiln::impl::scan
