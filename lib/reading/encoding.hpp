// Turns the encodings that the tools read into UTF-8.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::impl {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

// Adds no byte order mark. Fails if the text is not UTF-8.
std::string AsUtf16(std::string_view text, std::endian order);

// Half a surrogate pair becomes U+FFFD.
std::string AsUtf8(char16_t unit);

// Turns UTF-16 that starts with a byte order mark into UTF-8 without one, piece by piece.
class Decoder {
 public:
  explicit Decoder(std::endian order) : is_big_endian_(order == std::endian::big) {}
  // Returns nothing for a text that needs no decoding.
  static std::optional<Decoder> For(std::string_view start);

  // The first piece is the one with the mark. Half a surrogate pair becomes U+FFFD.
  std::string Decode(std::string_view piece);

 private:
  // Decodes the whole characters of `held_`, and leaves the rest there.
  std::string DecodeHeld();

  bool is_big_endian_;
  bool is_past_mark_ = false;
  std::string held_;
};

}  // namespace kiln::impl
