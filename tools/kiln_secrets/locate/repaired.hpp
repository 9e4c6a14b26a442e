#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace kiln::impl::tools::secrets {

// Go reads a byte that is not part of a UTF-8 character as U+FFFD, and RE2 matches it with nothing.
// This is a text as Go reads it. It is a copy only if there are such bytes.
class Repaired {
 public:
  Repaired() = default;
  explicit Repaired(std::string_view original);

  [[nodiscard]] std::string_view text() const { return copy_.empty() ? original_ : copy_; }
  [[nodiscard]] std::string_view original() const { return original_; }

  // Converts an offset in text() to one in the original. It is quick while the offsets rise.
  size_t ToOriginal(size_t offset);

 private:
  std::string_view original_;
  std::string copy_;
  // These two offsets mark the same place in the original and in the copy.
  size_t in_original_ = 0;
  size_t in_copy_ = 0;
};

// Every byte beyond ASCII counts as a letter.
inline bool IsLetterOrDigit(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code >= 0x80 || std::isalnum(code) != 0;
}

inline bool IsContinuationByte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

}  // namespace kiln::impl::tools::secrets
