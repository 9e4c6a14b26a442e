#pragma once

#include <limits>
#include <vector>

#include "scan/syntax/symbols.hpp"

namespace kiln::impl::scan {

inline constexpr uint32_t kUnbounded = std::numeric_limits<uint32_t>::max();

// A pattern, without what cannot change whether it occurs: captures and laziness.
struct Node {
  enum class Type : uint8_t { kSequence, kChoice, kRepeat, kSymbols, kAssertion };

  static Node Leaf(const Symbols& symbols) { return {.type = Type::kSymbols, .symbols = symbols}; }
  static Node Sequence(std::vector<Node> items);
  // Of one or more. Single symbols become one leaf, and (?i)(key|KEY) has one way to match.
  static Node Choice(std::vector<Node> choices);
  static Node Repeat(Node body, uint32_t min, uint32_t max);

  bool operator==(const Node&) const;

  Type type = Type::kSequence;
  std::vector<Node> children{};
  Symbols symbols{};
  AssertionMask mask = 0;
  uint32_t min = 0;
  uint32_t max = 0;
  uint64_t expanded = 1;  // Leaves, with counted repeats written out.
};

}  // namespace kiln::impl::scan
