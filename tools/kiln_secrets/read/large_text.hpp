#pragma once

#include "common/source.hpp"
#include "common/utf16.hpp"
#include "kiln_secrets/read/text.hpp"

namespace kiln::impl::tools::secrets {

// Keeps a text that comes in pieces out of memory, so that it can be read again. A regular file is
// left where it is. Anything else is copied to a temporary file that has no name.
class LargeText {
 public:
  LargeText(const Origin& origin, std::string_view first_piece);

  // The pieces after the first.
  void Add(std::string_view piece);

  // The text as it is and then, if it starts with UTF-16's byte order mark, decoded.
  [[nodiscard]] std::vector<Text> Readings() const;

 private:
  bool is_copied_;
  std::shared_ptr<File> file_;
  Span part_;
  std::optional<Utf16Decoder> decoder_;
  std::shared_ptr<File> decoded_;
};

// As LargeText::Readings, for a text that is in memory.
std::vector<Text> ReadingsOf(std::string_view text);

}  // namespace kiln::impl::tools::secrets
