#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scan/limits.hpp"
#include "scan/syntax/characters.hpp"

namespace kiln::impl::scan {

// The flags that change what a character stands for.
struct Reading {
  bool fold = false;     // Letters stand for all their cases: without `unicode`, those of ASCII.
  bool unicode = false;  // Escapes and negated classes are of characters, and not of bytes.
};

// Reads the parts of a pattern that do not nest: characters, escapes, classes and counts.
class Lexer {
 public:
  explicit Lexer(std::string_view pattern) : pattern_(pattern) {}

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

  // The next character as it stands, whatever it is.
  Characters Literal(Reading reading);
  // A literal, an escape, or a class in brackets.
  Characters Character(Reading reading);
  // {n}, {n,} or {n,m}. Anything else in braces is literal text.
  std::optional<std::pair<uint32_t, uint32_t>> Counts();

 private:
  std::optional<uint32_t> Number();
  std::optional<Characters> PerlClass(Reading reading);
  std::optional<Characters> PosixClass(Reading reading);
  std::optional<Characters> Property(Reading reading);
  Characters Bracketed(Reading reading);
  // One item between brackets.
  Characters Member(Reading reading, bool is_negated);
  // Each of these gives a code point, or without `unicode` a byte.
  uint32_t RangeEnd(bool unicode);
  uint32_t Escaped(bool unicode);
  uint32_t Hex(size_t start, bool unicode);
  uint32_t CodePoint();

  std::string_view pattern_;
  size_t offset_ = 0;
};

}  // namespace kiln::impl::scan
