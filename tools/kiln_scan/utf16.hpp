// Matches in a file of UTF-16, which is held in memory, with their offsets in its own bytes.
#pragma once

#include <bit>

#include "core/text.hpp"
#include "kiln/scan.hpp"

namespace kiln::impl::tools {

class Utf16File {
 public:
  // The first piece has the byte order mark. Fails with KILN_ERROR_IO if the file is too large, or
  // is UTF-32.
  void Append(std::string_view piece);

  // Those of region 0 are in the decoded text. Those of region 1 are in plain text, such as
  // another program may have appended. They come in order of start.
  [[nodiscard]] std::vector<scan::Span> Find(const scan::Session& session) const;
  // Returns the file with each match replaced, in the encoding that the match has.
  [[nodiscard]] std::string Replaced(const scan::Session& session, const std::string& text) const;

 private:
  [[nodiscard]] std::endian order() const {
    return Utf16Order(bytes_).value_or(std::endian::little);
  }

  std::string bytes_;
};

}  // namespace kiln::impl::tools
