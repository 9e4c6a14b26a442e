#pragma once

#include "secrets/read/text.hpp"

namespace kiln::impl::secrets {

// A place in a text. Every field counts from 1.
struct Position {
  uint64_t line = 1;
  uint64_t column = 1;     // This column counts bytes.
  uint64_t character = 1;  // This column counts characters.
};

// Counts a text's lines once, however many places are asked for. As in gitleaks and git, only LF
// starts a new one.
class LineCounter {
 public:
  explicit LineCounter(Text text) : text_(std::move(text)) {}

  // The offset must not be below the last one.
  Position MoveTo(uint64_t offset);
  [[nodiscard]] uint64_t offset() const { return offset_; }

 private:
  Text text_;
  std::vector<char> buffer_;
  uint64_t offset_ = 0;
  Position position_;
};

// Finds the lines that an editor would show around a match. So a CR ends a line too, unless an LF
// follows it. A long line is read once, however many matches it has.
class LineFinder {
 public:
  explicit LineFinder(Text text) : text_(std::move(text)) {}

  // Returns all lines that the span touches, without the last one's end.
  Span Around(Span span);

 private:
  Span LineAt(uint64_t offset);
  uint64_t StartOfLine(uint64_t offset);
  uint64_t EndOfLine(uint64_t offset);

  Text text_;
  std::vector<char> buffer_;
  std::optional<Span> last_;
};

}  // namespace kiln::impl::secrets
