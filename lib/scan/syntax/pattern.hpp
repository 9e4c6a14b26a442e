#pragma once

#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "scan/syntax/symbols.hpp"

namespace kiln::impl::scan {

inline constexpr uint32_t kUnbounded = std::numeric_limits<uint32_t>::max();

// A pattern, or a part of one.
struct Node {
  enum class Type : uint8_t { kSequence, kChoice, kRepeat, kSymbols, kAssertion };

  static Node Leaf(const Symbols& symbols) { return {.type = Type::kSymbols, .symbols = symbols}; }
  static Node Sequence(std::vector<Node> items);
  // Takes one or more choices. The earlier is preferred. Single symbols in a row merge into one
  // leaf.
  static Node Choice(std::vector<Node> choices);
  static Node Repeat(Node body, uint32_t min, uint32_t max, bool is_lazy = false);
  static Node Capture(Node body, uint32_t group);

  [[nodiscard]] bool MayBeEmpty() const;
  bool operator==(const Node&) const;

  Type type = Type::kSequence;
  std::vector<Node> children{};
  Symbols symbols{};
  AssertionMask mask = 0;
  uint32_t min = 0;
  uint32_t max = 0;
  bool is_lazy = false;
  bool has_braces = false;
  uint64_t expanded = 1;  // Counts the leaves, with counted repeats written out.
  // Only a tree for spans has these.
  bool is_character = false;  // It spells one character or class of the pattern.
  uint32_t group = 0;         // A sequence that captures has its number, from 1.
};

// Node::Choice for a tree for spans, in the form that RE2 gives it.
Node FactoredChoice(std::vector<Node> choices);

// Why a pattern is not compiled.
class PatternError : public std::runtime_error {
 public:
  PatternError(uint64_t offset, const std::string& reason)
      : std::runtime_error(reason), column_(offset + 1) {}
  [[nodiscard]] uint64_t column() const { return column_; }

 private:
  uint64_t column_;
};

// A tree for the kernels need only tell whether the pattern occurs. One for spans may be larger.
enum class Purpose : uint8_t { kKernels, kSpans };

// Reads RE2's syntax. Throws PatternError.
Node Parse(std::string_view pattern, Encoding encoding, Purpose purpose = Purpose::kKernels);

}  // namespace kiln::impl::scan
