#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "scan/limits.hpp"
#include "scan/syntax/pattern.hpp"
#include "scan/syntax/unicode.hpp"

namespace kiln::impl::scan {

// What matches one character: any of some single bytes, or of some characters beyond ASCII.
struct Characters {
  static Characters Of(const CodePoints& code_points);

  // Leaves out the single bytes beyond ASCII, which are no characters.
  [[nodiscard]] CodePoints AsCodePoints() const;
  void Add(const Characters& more);

  // Returns a pattern over bytes that matches any one of these characters.
  [[nodiscard]] Node Spelled(Encoding encoding) const;

  Symbols bytes{};
  CodePoints wide{};
};

// If `node` spells, in UTF-8 mode, a class with every character beyond ASCII, this returns the
// members of the class within ASCII.
std::optional<Symbols> AsciiOfOpenClass(const Node& node);

struct Flags {
  bool fold = false;  // Letters stand for all their cases: without `unicode`, those of ASCII.
  bool multiline = false;
  bool dot_all = false;
  bool extended = false;
  bool ungreedy = false;  // Greedy and lazy repeats swap their spellings.
  bool unicode = false;   // Escapes and negated classes stand for characters, and not for bytes.
};

// Reads the parts of a pattern that do not nest: characters, escapes, classes and counts.
class Lexer {
 public:
  Lexer(std::string_view pattern, Flags initial) : flags(initial), pattern_(pattern) {}

  [[nodiscard]] size_t offset() const { return offset_; }
  [[nodiscard]] bool done() const { return offset_ == pattern_.size(); }
  [[nodiscard]] std::string_view rest() const { return pattern_.substr(offset_); }
  [[nodiscard]] bool Sees(std::string_view text) const {
    // Most looks end at the first byte, and need no call.
    return !done() && pattern_[offset_] == text.front() && rest().starts_with(text);
  }
  bool Takes(std::string_view text) {
    const bool seen = Sees(text);
    if (seen) offset_ += text.size();
    return seen;
  }
  void Skip(size_t bytes) { offset_ += std::min(bytes, rest().size()); }

  // Reads the next character as itself, even if it is special.
  Characters Literal();
  // Reads a literal, a dot, an escape, or a class in brackets.
  Characters Character();
  // Reads {n}, {n,} or {n,m}. Anything else in braces is literal text.
  std::optional<std::pair<uint32_t, uint32_t>> Counts();

  Flags flags;  // The parser keeps them current.

 private:
  std::optional<uint32_t> Number();
  std::optional<Characters> PerlClass();
  std::optional<Characters> PosixClass();
  std::optional<Characters> Property();
  Characters Bracketed();
  // Reads one item between brackets.
  Characters Member(bool is_negated);
  // Each of these gives a code point, or without the flag `unicode` a byte.
  uint32_t RangeEnd();
  uint32_t Escaped();
  uint32_t Hex(size_t start);
  uint32_t CodePoint();

  std::string_view pattern_;
  size_t offset_ = 0;
};

}  // namespace kiln::impl::scan
