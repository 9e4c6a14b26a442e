#pragma once

#include <limits>
#include <vector>

#include "scan/syntax/symbols.hpp"

namespace kiln::scan {

inline constexpr uint32_t kUnbounded = std::numeric_limits<uint32_t>::max();

// A pattern, without what cannot change whether it occurs: captures and laziness.
struct Node {
  enum class Type : uint8_t { kSequence, kChoice, kRepeat, kSymbols, kAssertion };

  Type type = Type::kSequence;
  std::vector<Node> children{};
  Symbols symbols{};
  AssertionMask mask = 0;
  uint32_t min = 0;
  uint32_t max = 0;
  uint64_t expanded = 1;  // Leaves, with counted repeats written out.
};

// RE2's syntax. Throws PatternError.
Node Parse(std::string_view pattern);

}  // namespace kiln::scan
