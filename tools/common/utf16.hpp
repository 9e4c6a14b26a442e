#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::impl::tools {

// Turns UTF-16 that starts with a byte order mark into UTF-8 without one, piece by piece.
class Utf16Decoder {
 public:
  // Nothing unless `start` has the mark.
  static std::optional<Utf16Decoder> For(std::string_view start);

  // The first piece is the one with the mark. Half a surrogate pair becomes U+FFFD.
  std::string Decode(std::string_view piece);

 private:
  explicit Utf16Decoder(bool is_big_endian) : is_big_endian_(is_big_endian) {}

  bool is_big_endian_;
  bool is_past_mark_ = false;
  std::string held_;  // The start of a character that the next piece completes.
};

}  // namespace kiln::impl::tools
