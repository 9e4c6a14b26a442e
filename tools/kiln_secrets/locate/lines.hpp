#pragma once

#include "kiln_secrets/read/text.hpp"

namespace kiln::impl::tools::secrets {

// A place in a text. Every field counts from 1.
struct Position {
  uint64_t line = 1;
  uint64_t column = 1;     // This column counts bytes.
  uint64_t character = 1;  // This column counts characters.
};

// Walks through a text's lines once, however many questions are about one line.
class Lines {
 public:
  Lines(Text text, uint64_t first_line) : text_(std::move(text)), position_{.line = first_line} {}
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;

  // The offset must not be below the last one.
  Position MoveTo(uint64_t offset);

  // These describe the line of the last MoveTo, without its newline.
  [[nodiscard]] uint64_t line_start() const { return offset_ + 1 - position_.column; }
  uint64_t LineEnd();

 private:
  // Returns at least one byte, unless the text ends at `offset`.
  std::string_view BytesFrom(uint64_t offset);

  Text text_;
  uint64_t offset_ = 0;
  Position position_;
  uint64_t line_end_ = 0;  // This is valid only while it is beyond the current offset.

  std::vector<char> buffer_;
  std::string_view piece_;
  uint64_t piece_start_ = 0;
};

}  // namespace kiln::impl::tools::secrets
