#include "scan/syntax/lexer.hpp"

#include <charconv>

#include "core/text.hpp"

namespace kiln::impl::scan {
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
    "a non-ASCII character in a range or a negated class makes a Unicode class, which needs UTF-8 "
    "mode or the flag (?u); write bytes as \\xNN";

bool IsAscii(char c) { return static_cast<uint8_t>(c) < 0x80; }
bool IsOctal(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '7'; }

// Folding comes before negation, so that (?i)[^a] excludes both cases.
Characters Finished(Characters set, Flags flags, bool negate) {
  if (flags.unicode) {
    const CodePoints all = flags.fold ? WithOtherCases(set.AsCodePoints()) : set.AsCodePoints();
    return Characters::Of(negate ? all.Negated() : all);
  }
  if (flags.fold) {
    constexpr uint64_t kUpper = Symbols::Range('A', 'Z').words[1];
    const uint64_t letters = (set.bytes.words[1] | set.bytes.words[1] >> 32) & kUpper;
    set.bytes.words[1] |= letters | letters << 32;
  }
  if (negate) set.bytes = set.bytes.Negated();
  return set;
}

Characters Between(uint32_t first, uint32_t last, bool unicode) {
  if (!unicode || last < 0x80) return {Symbols::Range(first, last)};
  CodePoints range;
  range.Add(first, last);
  return Characters::Of(range);
}

std::string WhyNoEscape(char c) {
  if ((c >= '1' && c <= '9') || c == 'k' || c == 'g') return "back-references are not supported";
  if (c == 'Z') return "\\Z is not supported; write \\n?\\z";
  return fmt::format("\\{} is not an escape here", Printable({&c, 1}));
}

}  // namespace

Characters Lexer::Literal() {
  const uint32_t typed = CodePoint();
  return Finished(Between(typed, typed, true), flags, false);
}

Characters Lexer::Character() {
  if (Takes(".")) return Finished({flags.dot_all ? Symbols{} : Symbols::Of('\n')}, flags, true);
  if (Sees("[")) return Bracketed();
  if (!Sees("\\")) return Literal();
  if (!flags.unicode && Takes("\\C")) return {kAnyByte};
  if (auto named = PerlClass()) return std::move(*named);
  if (auto named = Property()) return std::move(*named);
  const uint32_t escaped = Escaped();
  return Finished(Between(escaped, escaped, flags.unicode), flags, false);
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

std::optional<Characters> Lexer::PerlClass() {
  const size_t which =
      rest().size() > 1 && Sees("\\") ? "dswDSW"sv.find(rest()[1]) : std::string_view::npos;
  if (which == std::string_view::npos) return std::nullopt;
  offset_ += 2;
  constexpr std::array kSets{Symbols::Ranges("09"), Symbols::Ranges("\t\n\f\r  "), kWordBytes};
  return Finished({kSets.at(which % 3)}, flags, which >= 3);
}

std::optional<Characters> Lexer::PosixClass() {
  const size_t end = Sees("[:") ? rest().find(":]", 2) : std::string_view::npos;
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view name = rest().substr(2, end - 2);
  const bool negate = name.starts_with('^');
  if (negate) name.remove_prefix(1);
  for (const auto& [known, bounds] : kPosixClasses) {
    if (name != known) continue;
    offset_ += end + 2;
    return Finished({Symbols::Ranges(bounds)}, flags, negate);
  }
  throw PatternError(offset_, fmt::format("there is no POSIX class {}", Quote(name)));
}

// Reads \pL or \p{Greek}, or a negation such as \PL or \p{^L}. They take whole characters in any
// mode.
std::optional<Characters> Lexer::Property() {
  const size_t start = offset_;
  bool negate = Takes("\\P");
  if (!negate && !Takes("\\p")) return std::nullopt;
  const bool braced = Takes("{");
  if (braced && Takes("^")) negate = !negate;
  const std::string_view name = rest().substr(0, braced ? rest().find('}') : 1);
  offset_ += name.size();
  if (braced && !Takes("}")) throw PatternError(start, "this \\p{ has no }");
  const std::optional<CodePoints> members = UnicodeClass(name);
  if (!members) {
    throw PatternError(start, fmt::format("there is no Unicode class {}; name a general category "
                                          "such as Lu, or a script such as Greek",
                                          Quote(name)));
  }
  return Finished(Characters::Of(*members), {.fold = flags.fold, .unicode = true}, negate);
}

Characters Lexer::Bracketed() {
  const size_t start = offset_++;
  const bool negate = Takes("^");
  Characters members;
  bool has_property = false;
  // A bracket that comes first is a member.
  do {
    if (done()) throw PatternError(start, "this [ has no ]");
    if (Sees("\\p") || Sees("\\P")) has_property = true;
    members.Add(Member(negate));
  } while (!Takes("]"));
  if (!negate) return members;
  if (has_property && !(members.bytes & kHighBytes).empty()) {
    throw PatternError(start,
                       "a negated class cannot hold both bytes above \\x7f and a Unicode "
                       "class; use UTF-8 mode or the flag (?u)");
  }
  return Finished(members, {.unicode = flags.unicode || has_property}, true);
}

Characters Lexer::Member(bool is_negated) {
  const size_t start = offset_;
  if (auto named = Property()) return std::move(*named);
  if (auto named = PosixClass()) return std::move(*named);
  if (auto named = PerlClass()) return std::move(*named);
  const auto sees_range = [&] { return Sees("-") && rest().size() > 1 && rest()[1] != ']'; };
  if (!flags.unicode && !IsAscii(rest()[0])) {
    Characters typed = Literal();
    if (is_negated || sees_range()) throw PatternError(start, kNoUnicodeClass);
    return typed;
  }
  const uint32_t lowest = RangeEnd();
  const uint32_t highest = sees_range() && Takes("-") ? RangeEnd() : lowest;
  if (highest < lowest) throw PatternError(start, "the range runs backwards");
  return Finished(Between(lowest, highest, flags.unicode), flags, false);
}

uint32_t Lexer::RangeEnd() {
  if (!flags.unicode && !IsAscii(rest()[0])) throw PatternError(offset_, kNoUnicodeClass);
  return Sees("\\") ? Escaped() : CodePoint();
}

uint32_t Lexer::Escaped() {
  const size_t start = offset_++;
  if (done()) throw PatternError(start, "the pattern ends with a backslash");
  // One digit alone is a back-reference, unless it is 0.
  if (Sees("0") || (IsOctal(rest()) && IsOctal(rest().substr(1)))) {
    int value = 0;
    while (offset_ < start + 4 && IsOctal(rest()))
      value = (8 * value) + (pattern_[offset_++] - '0');
    if (value > 0xff && !flags.unicode) throw PatternError(start, "an octal escape is above \\377");
    return static_cast<uint32_t>(value);
  }
  const char c = pattern_[offset_++];
  if (c == 'x') return Hex(start);
  if (const size_t which = "afnrtv"sv.find(c); which != std::string_view::npos) {
    return static_cast<uint8_t>("\a\f\n\r\t\v"[which]);
  }
  const auto byte = static_cast<uint8_t>(c);
  if (!IsAscii(c) || (kWordBytes.Has(byte) && c != '_')) throw PatternError(start, WhyNoEscape(c));
  return byte;
}

uint32_t Lexer::Hex(size_t start) {
  const bool braced = Takes("{");
  const std::string_view digits = rest().substr(0, braced ? rest().find('}') : 2);
  const char* const end = std::to_address(digits.end());
  uint32_t value = 0;
  const auto parsed = std::from_chars(std::to_address(digits.begin()), end, value, 16);
  offset_ += digits.size();
  if (parsed.ec != std::errc() || parsed.ptr != end ||
      value > (flags.unicode ? kLastCodePoint : 0xff) ||
      (braced ? !Takes("}") : digits.size() != 2)) {
    throw PatternError(start, flags.unicode
                                  ? "\\x needs a character in hex, as \\xNN or up to \\x{10FFFF}"
                                  : "\\x needs one byte in hex, as \\xNN or \\x{NN}; a "
                                    "character needs UTF-8 mode or the flag (?u)");
  }
  return value;
}

uint32_t Lexer::CodePoint() {
  const std::string_view bytes = rest().substr(0, Utf8Length(rest()));
  if (bytes.empty()) throw PatternError(offset_, "this is not UTF-8; write a byte as \\xNN");
  offset_ += bytes.size();
  uint32_t value = static_cast<uint8_t>(bytes[0]);
  if (bytes.size() > 1) value &= 0x7fU >> bytes.size();
  for (const char byte : bytes.substr(1)) value = value << 6 | (static_cast<uint8_t>(byte) & 0x3fU);
  return value;
}

}  // namespace kiln::impl::scan
