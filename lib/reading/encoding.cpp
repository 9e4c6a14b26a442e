#include "reading/encoding.hpp"

#include <cstdint>
#include <locale>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kiln::impl {
namespace {

// Windows has no iconv, so this is the one converter that every port has.
using Codec = std::codecvt<char16_t, char8_t, std::mbstate_t>;
const Codec& TheCodec() { return std::use_facet<Codec>(std::locale::classic()); }

}  // namespace

std::string AsUtf16(std::string_view text, std::endian order) {
  const std::u8string utf8(text.begin(), text.end());
  std::u16string units(text.size(), 0);
  std::mbstate_t state{};
  const char8_t* from = utf8.data();
  char16_t* to = units.data();
  TheCodec().in(state, from, from + utf8.size(), from, to, to + units.size(), to);
  if (from != utf8.data() + utf8.size())
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} cannot be written as UTF-16", Quote(text));
  std::string bytes;
  for (const char16_t unit : std::u16string_view(units.data(), to)) {
    const std::array halves{static_cast<char>(unit), static_cast<char>(unit >> 8)};
    bytes += order == std::endian::big ? std::string{halves[1], halves[0]}
                                       : std::string{halves[0], halves[1]};
  }
  return bytes;
}

std::string AsUtf8(char16_t unit) {
  std::array<char8_t, 3> bytes{};
  std::mbstate_t state{};
  const char16_t* from = &unit;
  char8_t* to = bytes.data();
  TheCodec().out(state, from, from + 1, from, to, to + bytes.size(), to);
  return to != bytes.data() ? std::string(bytes.data(), to) : "\xef\xbf\xbd";
}

std::optional<Decoder> Decoder::For(std::string_view start) {
  const std::optional<std::endian> order = Utf16Order(start);
  if (!order) return std::nullopt;
  return Decoder(*order);
}

std::string Decoder::Decode(std::string_view piece) {
  if (!std::exchange(is_past_mark_, true)) piece.remove_prefix(2);
  // Small steps keep the copies on the way small.
  constexpr size_t kStep = 64 << 10;
  std::string text;
  for (size_t at = 0; at < piece.size(); at += kStep) {
    held_ += piece.substr(at, kStep);
    text += DecodeHeld();
  }
  return text;
}

std::string Decoder::DecodeHeld() {
  std::u16string units(held_.size() / 2, 0);
  const size_t high = is_big_endian_ ? 0 : 1;
  for (size_t i = 0; i < units.size(); ++i) {
    units[i] = static_cast<char16_t>(static_cast<uint8_t>(held_[(2 * i) + high]) << 8 |
                                     static_cast<uint8_t>(held_[(2 * i) + 1 - high]));
  }

  std::u8string text(3 * units.size(), 0);
  std::mbstate_t state{};
  const char16_t* from = units.data();
  char8_t* to = text.data();
  while (TheCodec().out(state, from, units.data() + units.size(), from, to,
                        text.data() + text.size(), to) == Codec::error) {
    units[from - units.data()] = u'\ufffd';
  }
  held_.erase(0, 2 * (from - units.data()));
  return {text.data(), to};
}

}  // namespace kiln::impl
