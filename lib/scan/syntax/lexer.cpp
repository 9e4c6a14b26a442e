#include "scan/syntax/lexer.hpp"

#include <charconv>

#include "core/text.hpp"
#include "scan/syntax/parser.hpp"
#include "scan/syntax/pattern_error.hpp"

namespace kiln::scan {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::pair<std::string_view, std::string_view>, 14> kPosixClasses{
    {{"alnum", "09AZaz"},
     {"alpha", "AZaz"},
     {"ascii", "\0\x7f"sv},
     {"blank", "\t\t  "},
     {"cntrl", "\0\x1f\x7f\x7f"sv},
     {"digit", "09"},
     {"graph", "!~"},
     {"lower", "az"},
     {"print", " ~"},
     {"punct", "!/:@[`{~"},
     {"space", "\t\r  "},
     {"upper", "AZ"},
     {"word", "09AZ__az"},
     {"xdigit", "09AFaf"}}};

constexpr const char* kNoUnicodeClass =
    "a non-ASCII character in a range or a negated class makes a Unicode class, which is not "
    "supported; write bytes as \\xNN";

bool IsAscii(char c) { return static_cast<uint8_t>(c) < 0x80; }
bool IsOctal(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '7'; }

// Folding comes before negation, so that (?i)[^a] excludes both cases.
Symbols Finished(Symbols set, bool fold, bool negate) {
  if (fold) {
    constexpr uint64_t kUpper = Symbols::Range('A', 'Z').words[1];
    const uint64_t letters = (set.words[1] | set.words[1] >> 32) & kUpper;
    set.words[1] |= letters | letters << 32;
  }
  return negate ? set.Negated() : set;
}

std::string WhyNoEscape(char c) {
  if (c == 'p' || c == 'P') return "Unicode classes are not supported; write bytes as \\xNN";
  if ((c >= '1' && c <= '9') || c == 'k' || c == 'g') return "back-references are not supported";
  if (c == 'Z') return "\\Z is not supported; write \\n?\\z";
  return fmt::format("\\{} is not an escape here", Printable({&c, 1}));
}

}  // namespace

bool Lexer::Takes(std::string_view text) {
  const bool seen = Sees(text);
  if (seen) offset_ += text.size();
  return seen;
}

Characters Lexer::Literal(bool fold) {
  if (!IsAscii(rest()[0])) return {.sequences = {Utf8Sequence()}};
  return {Finished(Symbols::Of(static_cast<uint8_t>(pattern_[offset_++])), fold, false)};
}

Characters Lexer::Character(bool fold) {
  if (Sees("[")) return Bracketed(fold);
  if (Takes("\\C")) return {kAnyByte};
  if (const auto named = PerlClass(fold)) return {*named};
  return Sees("\\") ? Characters{Finished(Symbols::Of(EscapedByte()), fold, false)} : Literal(fold);
}

std::optional<std::pair<uint32_t, uint32_t>> Lexer::Counts() {
  const size_t start = offset_;
  const std::optional<uint32_t> min = Takes("{") ? Number() : std::nullopt;
  std::optional<uint32_t> max = min;
  if (min && Takes(",")) max = Sees("}") ? kUnbounded : Number();
  if (!min || !max || !Takes("}")) {
    offset_ = start;
    return std::nullopt;
  }
  if (*min > kMaxRepeats || (*max > kMaxRepeats && *max != kUnbounded)) {
    throw PatternError(start, fmt::format("a repeat count is above the limit of {}", kMaxRepeats));
  }
  if (*min > *max) throw PatternError(start, "the repeat's minimum is above its maximum");
  return {{*min, *max}};
}

// As in RE2, a number has no leading zero.
std::optional<uint32_t> Lexer::Number() {
  const std::string_view digits = rest().substr(0, rest().find_first_not_of("0123456789"));
  if (digits.empty() || (digits.size() > 1 && digits[0] == '0')) return std::nullopt;
  offset_ += digits.size();
  return digits.size() > 6 ? kMaxRepeats + 1
                           : static_cast<uint32_t>(std::stoul(std::string(digits)));
}

std::optional<Symbols> Lexer::PerlClass(bool fold) {
  const size_t which =
      rest().size() > 1 && Sees("\\") ? "dswDSW"sv.find(rest()[1]) : std::string_view::npos;
  if (which == std::string_view::npos) return std::nullopt;
  offset_ += 2;
  constexpr std::array kSets{Symbols::Ranges("09"), Symbols::Ranges("\t\n\f\r  "), kWordBytes};
  return Finished(kSets.at(which % 3), fold, which >= 3);
}

std::optional<Symbols> Lexer::PosixClass(bool fold) {
  const size_t end = Sees("[:") ? rest().find(":]", 2) : std::string_view::npos;
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view name = rest().substr(2, end - 2);
  const bool negate = name.starts_with('^');
  if (negate) name.remove_prefix(1);
  for (const auto& [known, bounds] : kPosixClasses) {
    if (name != known) continue;
    offset_ += end + 2;
    return Finished(Symbols::Ranges(bounds), fold, negate);
  }
  throw PatternError(offset_, fmt::format("there is no POSIX class {}", Quote(name)));
}

Characters Lexer::Bracketed(bool fold) {
  const size_t start = offset_++;
  const bool negate = Takes("^");
  const auto sees_range = [&] { return Sees("-") && rest().size() > 1 && rest()[1] != ']'; };
  Characters members;
  // A bracket that comes first is a member.
  do {
    const size_t member = offset_;
    if (done()) throw PatternError(start, "this [ has no ]");
    std::optional<Symbols> named = PosixClass(fold);
    if (!named) named = PerlClass(fold);
    if (named) {
      members.bytes |= *named;
    } else if (!IsAscii(rest()[0])) {
      members.sequences.push_back(Utf8Sequence());
      if (negate || sees_range()) throw PatternError(member, kNoUnicodeClass);
    } else {
      const uint8_t lowest = RangeEnd();
      const uint8_t highest = sees_range() && Takes("-") ? RangeEnd() : lowest;
      if (highest < lowest) throw PatternError(member, "the range runs backwards");
      members.bytes |= Symbols::Range(lowest, highest);
    }
  } while (!Takes("]"));
  members.bytes = Finished(members.bytes, fold, negate);
  return members;
}

uint8_t Lexer::RangeEnd() {
  if (!IsAscii(rest()[0])) throw PatternError(offset_, kNoUnicodeClass);
  return Sees("\\") ? EscapedByte() : static_cast<uint8_t>(pattern_[offset_++]);
}

uint8_t Lexer::EscapedByte() {
  const size_t start = offset_++;
  if (done()) throw PatternError(start, "the pattern ends with a backslash");
  // One digit alone is a back-reference, unless it is 0.
  if (Sees("0") || (IsOctal(rest()) && IsOctal(rest().substr(1)))) {
    int value = 0;
    while (offset_ < start + 4 && IsOctal(rest()))
      value = (8 * value) + (pattern_[offset_++] - '0');
    if (value > 0xff) throw PatternError(start, "an octal escape is above \\377");
    return static_cast<uint8_t>(value);
  }
  const char c = pattern_[offset_++];
  if (c == 'x') return HexByte(start);
  if (const size_t which = "afnrtv"sv.find(c); which != std::string_view::npos) {
    return static_cast<uint8_t>("\a\f\n\r\t\v"[which]);
  }
  const auto byte = static_cast<uint8_t>(c);
  if (!IsAscii(c) || (kWordBytes.Has(byte) && c != '_')) throw PatternError(start, WhyNoEscape(c));
  return byte;
}

uint8_t Lexer::HexByte(size_t start) {
  const bool braced = Takes("{");
  const std::string_view digits = rest().substr(0, braced ? rest().find('}') : 2);
  const char* const end = std::to_address(digits.end());
  uint8_t value = 0;
  const auto parsed = std::from_chars(std::to_address(digits.begin()), end, value, 16);
  offset_ += digits.size();
  if (parsed.ec != std::errc() || parsed.ptr != end ||
      (braced ? !Takes("}") : digits.size() != 2)) {
    throw PatternError(start, "\\x needs one byte in hex, as \\xNN or \\x{NN}");
  }
  return value;
}

std::string_view Lexer::Utf8Sequence() {
  const size_t length = Utf8Length(rest());
  if (length == 0) throw PatternError(offset_, "this is not UTF-8; write a byte as \\xNN");
  offset_ += length;
  return pattern_.substr(offset_ - length, length);
}

}  // namespace kiln::scan
