#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scan/limits.hpp"
#include "scan/syntax/symbols.hpp"

namespace kiln::scan {

// What matches one character: any of some bytes, or any of some multi-byte UTF-8 sequences.
struct Characters {
  Symbols bytes{};
  std::vector<std::string_view> sequences{};
};

// Reads the parts of a pattern that do not nest: characters, escapes, classes and counts. With
// `fold`, ASCII letters stand for both cases.
class Lexer {
 public:
  explicit Lexer(std::string_view pattern) : pattern_(pattern) {}

  [[nodiscard]] size_t offset() const { return offset_; }
  [[nodiscard]] bool done() const { return offset_ == pattern_.size(); }
  [[nodiscard]] std::string_view rest() const { return pattern_.substr(offset_); }
  [[nodiscard]] bool Sees(std::string_view text) const { return rest().starts_with(text); }
  bool Takes(std::string_view text);
  void Skip(size_t bytes) { offset_ += std::min(bytes, rest().size()); }

  // The next character as it stands, whatever it is.
  Characters Literal(bool fold);
  // A literal, an escape, or a class in brackets.
  Characters Character(bool fold);
  // {n}, {n,} or {n,m}. Anything else in braces is literal text.
  std::optional<std::pair<uint32_t, uint32_t>> Counts();

 private:
  std::optional<uint32_t> Number();
  std::optional<Symbols> PerlClass(bool fold);
  std::optional<Symbols> PosixClass(bool fold);
  Characters Bracketed(bool fold);
  uint8_t EscapedByte();
  uint8_t HexByte(size_t start);
  uint8_t RangeEnd();
  std::string_view Utf8Sequence();

  std::string_view pattern_;
  size_t offset_ = 0;
};

}  // namespace kiln::scan
