// Text for people. Header-only, because the tools use it too.
#pragma once

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kiln::impl {

inline std::string Hex(std::span<const uint8_t> bytes) {
  std::string text;
  for (const uint8_t byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

inline bool IsContinuationByte(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) == 0x80; }

// Returns the length of the UTF-8 character that starts `text`, or 0 if the bytes are not one.
inline size_t Utf8Length(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  if (byte(0) < 0x80) return 1;
  const int start = (byte(0) << 8) | byte(1);
  const bool overlong =
      start < 0xc280 || (start >= 0xe000 && start < 0xe0a0) || (start >= 0xf000 && start < 0xf090);
  const bool surrogate = start >= 0xeda0 && start < 0xee00;
  if (overlong || surrogate || start >= 0xf490) return 0;
  const size_t length = 2U + (byte(0) >= 0xe0 ? 1U : 0U) + (byte(0) >= 0xf0 ? 1U : 0U);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

// Returns the start of the UTF-8 character that holds the byte at `at`, or npos if none does.
inline size_t StartOfCharacter(std::string_view text, size_t at) {
  if (at >= text.size()) return std::string_view::npos;
  size_t start = at;
  while (start > 0 && at - start < 3 && IsContinuationByte(text[start])) --start;
  return Utf8Length(text.substr(start)) > at - start ? start : std::string_view::npos;
}

// Returns the byte order of a text that starts with UTF-16's mark, and nothing for any other text.
inline std::optional<std::endian> Utf16Order(std::string_view text) {
  if (text.starts_with("\xfe\xff")) return std::endian::big;
  return text.starts_with("\xff\xfe") ? std::optional(std::endian::little) : std::nullopt;
}

// These separate lines, or change the direction in which the rest of a line is shown.
inline bool StartsWithLayoutMark(std::string_view text) {
  const std::string_view mark = text.substr(0, 3);
  return text.starts_with("\xd8\x9c") || mark == "\xe2\x80\x8e" || mark == "\xe2\x80\x8f" ||
         (mark >= "\xe2\x80\xa8" && mark <= "\xe2\x80\xae") ||
         (mark >= "\xe2\x81\xa6" && mark <= "\xe2\x81\xa9");
}

// Works like Utf8Length, but also returns 0 for a control character or a layout mark.
inline size_t PrintableLength(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const bool control = byte(0) < 0x20 || byte(0) == 0x7f || (byte(0) == 0xc2 && byte(1) < 0xa0);
  return control || StartsWithLayoutMark(text) ? 0 : Utf8Length(text);
}

// Escapes whatever a terminal would act on, except the characters in `keep`.
inline std::string Printable(std::string_view text, std::string_view keep = {}) {
  std::string printable;
  while (!text.empty()) {
    const size_t length = keep.find(text[0]) != std::string_view::npos ? 1 : PrintableLength(text);
    if (length == 0) printable += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    printable += text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return printable;
}

// Quotes, escapes and shortens a text from outside, so that it can stand in a message.
inline std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 400;
  return fmt::format("'{}{}'", Printable(text.substr(0, kLongest)),
                     text.size() > kLongest ? "..." : "");
}

inline std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace(" \t\r\n\0", 5);
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

inline std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline std::string ByteSize(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1024; value /= 1024) ++unit;
  return fmt::format("{:.1f} {}", value, kUnits.at(unit));
}

}  // namespace kiln::impl
