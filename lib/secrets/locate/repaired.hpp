#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace kiln::impl::secrets {

// Go reads a byte that is not part of a UTF-8 character as U+FFFD, and RE2 matches it with nothing.
// This is a text as Go reads it. It is a copy only if there are such bytes.
class Repaired {
 public:
  explicit Repaired(std::string_view original);

  [[nodiscard]] std::string_view text() const { return copy_.empty() ? original_ : copy_; }

 private:
  std::string_view original_;
  std::string copy_;
};

// Every byte beyond ASCII counts as a letter.
inline bool IsLetterOrDigit(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code >= 0x80 || std::isalnum(code) != 0;
}

}  // namespace kiln::impl::secrets
