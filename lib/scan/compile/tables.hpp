#pragma once

#include "scan/compile/filter.hpp"

namespace kiln::impl::scan {

// Everything that a device needs of a set of rules.
struct Tables {
  FilterTables filter;
  std::vector<RuleHeader> headers;
  std::vector<uint16_t> dfa_cells;
  std::vector<uint64_t> nfa_words;
  // Rows for the matches that have no byte, and so no trigger.
  std::vector<uint32_t> in_every_region;
  std::vector<uint32_t> in_empty_region;
};

Tables BuildTables(std::span<const Automaton> automata, Encoding encoding);

inline size_t RowWords(size_t rules) { return std::max<size_t>(1, (rules + 31) / 32); }
inline void SetBit(std::span<uint32_t> row, size_t rule) { row[rule / 32] |= 1U << (rule % 32); }
inline void ClearBit(std::span<uint32_t> row, size_t rule) {
  row[rule / 32] &= ~(1U << (rule % 32));
}
inline bool HasBit(std::span<const uint32_t> row, size_t rule) {
  return ((row[rule / 32] >> (rule % 32)) & 1) != 0;
}

}  // namespace kiln::impl::scan
