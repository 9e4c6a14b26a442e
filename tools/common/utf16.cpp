#include "common/utf16.hpp"

#include <cstdint>
#include <locale>
#include <utility>

namespace kiln::impl::tools {

std::optional<Utf16Decoder> Utf16Decoder::For(std::string_view start) {
  const bool is_big_endian = start.starts_with("\xfe\xff");
  if (!is_big_endian && !start.starts_with("\xff\xfe")) return std::nullopt;
  return Utf16Decoder(is_big_endian);
}

std::string Utf16Decoder::Decode(std::string_view piece) {
  if (!std::exchange(is_past_mark_, true)) piece.remove_prefix(2);
  held_ += piece;
  std::u16string units(held_.size() / 2, 0);
  const size_t high = is_big_endian_ ? 0 : 1;
  for (size_t i = 0; i < units.size(); ++i) {
    units[i] = static_cast<char16_t>(static_cast<uint8_t>(held_[(2 * i) + high]) << 8 |
                                     static_cast<uint8_t>(held_[(2 * i) + 1 - high]));
  }

  using Codec = std::codecvt<char16_t, char, std::mbstate_t>;
  const auto& codec = std::use_facet<Codec>(std::locale::classic());
  std::string text(3 * units.size(), 0);
  std::mbstate_t state{};
  const char16_t* from = units.data();
  char* to = text.data();
  while (codec.out(state, from, units.data() + units.size(), from, to, text.data() + text.size(),
                   to) == Codec::error) {
    units[from - units.data()] = u'\ufffd';
  }
  held_.erase(0, 2 * (from - units.data()));
  text.resize(to - text.data());
  return text;
}

}  // namespace kiln::impl::tools
