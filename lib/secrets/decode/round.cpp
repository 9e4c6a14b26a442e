#include "secrets/decode/round.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/text.hpp"
#include "reading/encoding.hpp"

namespace kiln::impl::secrets {
namespace {

// This is a whole number of groups, in hex and in base64.
constexpr uint64_t kDigitsAtOnce = 64 * kKiB;

// As in gitleaks, what decodes to any other byte is taken for binary data.
bool IsPlain(char byte) { return byte >= 0x09 && byte <= 0x7e; }

bool IsHexDigit(char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0; }

bool IsBase64Digit(char c) {
  return (c > 0 && std::isalnum(c) != 0) || c == '+' || c == '/' || c == '-' || c == '_';
}

// Returns 0 unless the text is all hex digits.
uint16_t HexNumber(std::string_view digits) {
  uint16_t number = 0;
  const char* const end = std::to_address(digits.end());
  return std::from_chars(std::to_address(digits.begin()), end, number, 16).ptr == end ? number : 0;
}

// These two return nothing for a run that ends in the middle of a byte.
std::optional<std::string> FromHex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes(digits.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(HexNumber(digits.substr(2 * i, 2)));
  }
  return bytes;
}

// Takes either alphabet, with or without padding. libsodium's decoder would refuse a last digit
// whose spare bits are set, which Go's accepts.
std::optional<std::string> FromBase64(std::string_view digits) {
  static constexpr auto kValues = [] {
    constexpr std::string_view kCommon =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<uint8_t, 256> values{};
    for (uint8_t value = 0; value < 64; ++value) values[kCommon[value]] = value;
    values['-'] = values['+'];
    values['_'] = values['/'];
    return values;
  }();
  digits = digits.substr(0, digits.find('='));
  if (digits.size() % 4 == 1) return std::nullopt;
  std::string bytes(digits.size() * 3 / 4, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    const size_t first = i * 4 / 3;
    const int pair = kValues[static_cast<uint8_t>(digits[first])] << 6 |
                     kValues[static_cast<uint8_t>(digits[first + 1])];
    bytes[i] = static_cast<char>(pair >> (4 - 2 * (i % 3)));
  }
  return bytes;
}

}  // namespace

bool Round::DecodeRun(const Part& part, const std::function<void(Span, std::string_view)>& take) {
  for (uint64_t at = part.span.start; at < part.span.end;) {
    // The last piece has all of the padding.
    const bool is_last = part.span.end - at <= kDigitsAtOnce + 2;
    const Span piece{.start = at, .end = is_last ? part.span.end : at + kDigitsAtOnce};
    const std::string_view digits = text_.Read(piece, buffer_);
    const auto bytes = part.encoding == Encoding::kHex ? FromHex(digits) : FromBase64(digits);
    if (!bytes || !std::ranges::all_of(*bytes, IsPlain)) return false;
    take(piece, *bytes);
    at = piece.end;
  }
  return true;
}

void Round::DecodePercent(Span span) {
  for (uint64_t at = span.start; at < span.end; at += kDigitsAtOnce) {
    const std::string_view piece =
        text_.Read({.start = at, .end = std::min(span.end, at + kDigitsAtOnce + 2)}, buffer_);
    for (size_t sign = piece.find('%'); sign != std::string::npos && sign + 2 < piece.size();
         sign = piece.find('%', sign + 1)) {
      const auto byte = static_cast<char>(HexNumber(piece.substr(sign + 1, 2)));
      if (IsPlain(byte)) patches_.Replace({.start = at + sign, .end = at + sign + 3}, {&byte, 1});
    }
  }
}

std::optional<Round::Wrap> Round::WrapAfter(const Part& part) {
  // Programs wrap at 60, 64, 72, 76 or 80 digits.
  const uint64_t width = part.span.size();
  if (part.encoding != Encoding::kBase64 || width < 60 || width > 80 || width % 4 != 0)
    return std::nullopt;
  std::string_view after =
      text_.Read({.start = part.span.end - 1, .end = part.span.end + 128}, buffer_);
  if (after.front() == '=') return std::nullopt;
  after.remove_prefix(1);
  size_t gap = 0;
  for (const std::string_view end : {"\n", "\r\n", "\\n", "\\r\\n"}) {
    if (after.starts_with(end)) gap = after.find_first_not_of(" \t", end.size());
  }
  if (gap == 0 || gap == std::string_view::npos) return std::nullopt;

  const size_t digits =
      std::ranges::find_if_not(after.substr(gap), IsBase64Digit) - after.substr(gap).begin();
  Wrap wrap{.span = {.start = part.span.end, .end = part.span.end + gap}, .last_line = ""};
  if (digits >= 16) return wrap;
  wrap.last_line = FromBase64(after.substr(gap, digits)).value_or("");
  if (wrap.last_line.empty() || !std::ranges::all_of(wrap.last_line, IsPlain)) return std::nullopt;
  wrap.span.end =
      part.span.end + std::min(after.find_first_not_of('=', gap + digits), after.size());
  return wrap;
}

void Round::JoinWrap(uint64_t next, bool is_base64) {
  const std::optional<Wrap> wrap = std::exchange(wrap_, std::nullopt);
  if (!wrap || next < wrap->span.end) return;
  if (wrap->last_line.empty() && (next != wrap->span.end || !is_base64)) return;
  joins_.StartPart(Encoding::kBase64);
  joins_.Replace({.start = patches_.DecodedOffset(wrap->span.start),
                  .end = patches_.DecodedOffset(wrap->span.end)},
                 wrap->last_line);
}

void Round::Decode(const Part& part) {
  JoinWrap(part.span.start, part.encoding == Encoding::kBase64);
  wrap_ = WrapAfter(part);
  patches_.StartPart(part.encoding);
  if (part.encoding == Encoding::kPercent) {
    DecodePercent(part.span);
  } else if (part.encoding == Encoding::kUnicode) {
    const std::string_view escape = text_.Read(part.span, buffer_);
    const char16_t unit = HexNumber(escape.substr(escape.find_first_not_of("\\uU+"), 4));
    patches_.Replace(part.span, AsUtf8(unit));
  } else {
    DecodeRun(part, [&](Span piece, std::string_view bytes) { patches_.Replace(piece, bytes); });
  }
}

std::optional<Round::Part> Round::PartOf(const scan::Span& match) {
  Part part{.encoding = static_cast<Encoding>(match.pattern),
            .span = {.start = match.start, .end = match.end}};
  if (part.encoding == Encoding::kPercent || part.encoding == Encoding::kUnicode) return part;

  // The match begins with the byte or the escape before the run, unless that starts a line.
  const std::string_view start =
      text_.Read({.start = match.start, .end = match.start + 2}, buffer_);
  if (part.encoding == Encoding::kHex ? !IsHexDigit(start[0]) : !IsBase64Digit(start[0]))
    ++part.span.start;
  if (start == "\\n" || start == "\\r" || start == "\\t") ++part.span.start;
  if (part.encoding == Encoding::kBase64) {
    const uint64_t missing = (4 - (part.span.size() % 4)) % 4;
    const std::string_view after = text_.Read(
        {.start = match.end, .end = match.end + std::min<uint64_t>(missing, 2)}, buffer_);
    part.span.end += std::min(after.find_first_not_of('='), after.size());
  }
  if (!DecodeRun(part, [](Span /*piece*/, std::string_view /*bytes*/) {})) return std::nullopt;
  return part;
}

void Round::Add(const scan::Span& match) {
  const std::optional<Part> part = PartOf(match);
  if (!part) return;
  // Of two encodings that touch, one may hold some of the other's digits. That one goes first, and
  // the next round finds the other again.
  if (held_ && held_->encoding != part->encoding && part->span.start <= held_->span.end) {
    if (part->encoding < held_->encoding) held_ = part;
    return;
  }
  if (held_) Decode(*held_);
  held_ = part;
}

Round::Result Round::Finish() && {
  if (held_) Decode(*held_);
  JoinWrap(text_.size(), /*is_base64=*/false);
  return {.patches = std::move(patches_).Finish(), .joins = std::move(joins_).Finish()};
}

}  // namespace kiln::impl::secrets
