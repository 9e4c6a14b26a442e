#include "kiln_scan/hyperscan_file.hpp"

#include <re2/re2.h>

#include "common/tool.hpp"
#include "reading/text_file.hpp"

namespace kiln::impl::tools {
namespace {

struct HyperscanLine {
  [[nodiscard]] bool Has(char flag) const { return flags.find(flag) != std::string::npos; }

  std::string id, regex, flags, parameters;
};

bool HasNoRule(std::string_view line) { return Trim(line).empty() || Trim(line).starts_with('#'); }

std::optional<HyperscanLine> SplitHyperscanLine(std::string_view line) {
  static const RE2 kParts(R"((?s)(\d+): */(.*)/([^/{]*)(\{[^/]*)?)", RE2::Latin1);
  HyperscanLine parts;
  const bool matches = RE2::FullMatch(std::string(Trim(line)), kParts, &parts.id, &parts.regex,
                                      &parts.flags, &parts.parameters);
  return matches ? std::optional(parts) : std::nullopt;
}

// Translates Hyperscan's flags to inline ones, such as "(?is)".
std::string InlineFlags(const HyperscanLine& parts, uint64_t number, const std::string& path) {
  std::string flags;
  for (const char flag : parts.flags) {
    // The flags H, L, O, P and V do not change whether a pattern occurs.
    if (std::string_view("ism8QWCHLOPV").find(flag) == std::string_view::npos) {
      Reject(path, number, fmt::format("{} is no flag of Hyperscan's", Quote({&flag, 1})));
    }
    if (flag == 'i' || flag == 's' || flag == 'm') flags += flag;
    if (flag == '8') flags += 'u';
  }
  return flags.empty() ? "" : "(?" + flags + ")";
}

// Returns why Kiln cannot do as the flags and parameters ask, or "" if it can.
std::string LackOf(const HyperscanLine& parts) {
  if (!parts.parameters.empty()) return "Kiln lacks the extended parameters, such as min_offset";
  if (parts.Has('W')) return R"(Kiln lacks the flag W: \w and \d know only ASCII)";
  if (parts.Has('C')) return "Kiln lacks the flag C, for combinations of rules";
  return "";
}

// Returns what a PCRE escape stands for between brackets, or "" if RE2 reads it alike.
std::string MembersOf(std::string_view escape, bool is_utf8) {
  if (escape == R"(\s)") return "[:space:]";
  if (escape == R"(\S)") return "[:^space:]";
  if (escape == R"(\e)") return R"(\x1b)";
  if (escape == R"(\v)") return is_utf8 ? R"(\n-\r\x85\x{2028}\x{2029})" : R"(\n-\r\x85)";
  if (escape == R"(\h)") return is_utf8 ? R"(\t\p{Zs}\x{180e})" : R"(\t \xa0)";
  return "";
}

// Translates one escape or byte of PCRE's to Kiln's syntax.
std::string Rewritten(std::string_view token, bool is_in_class, bool is_utf8) {
  if (const std::string members = MembersOf(token, is_utf8); !members.empty()) {
    return is_in_class ? members : fmt::format("[{}]", members);
  }
  // RE2 would fold the Kelvin sign into a word's letters.
  if (is_utf8 && !is_in_class && (token == R"(\w)" || token == R"(\W)")) {
    return fmt::format("(?-i:{})", token);
  }
  // In PCRE, $ and \Z also match before a last newline.
  if (token == "$" && !is_in_class) return R"((?:$|\n\z))";
  if (token == R"(\Z)") return R"((?:\n?\z))";
  // Kiln would take a typed character's bytes as one unit.
  const auto byte = static_cast<uint8_t>(token.back());
  if (byte >= 0x80 && !is_utf8) return fmt::format(R"(\x{:02x})", byte);
  return std::string(token);
}

// Returns the length of the piece of syntax at the start of `rest`.
size_t TokenLength(std::string_view rest, bool is_in_class) {
  static const RE2 kOutside(R"((?s)(\\Q.*?(?:\\E|$)|\(\?#[^)]*\)|\\.|\[\^?\]?|.))", RE2::Latin1);
  static const RE2 kInside(R"((?s)(\[:\^?\w+:\]|\\.|.))", RE2::Latin1);
  re2::StringPiece input(rest.data(), rest.size());
  RE2::Consume(&input, is_in_class ? kInside : kOutside);
  return rest.size() - input.size();
}

}  // namespace

bool IsHyperscanFile(std::string_view text) {
  bool is_hyperscans = false;
  AnyLine(text, [&](std::string_view line, uint64_t /*number*/) {
    if (HasNoRule(line)) return false;
    is_hyperscans = SplitHyperscanLine(line).has_value();
    return true;
  });
  return is_hyperscans;
}

std::optional<Rule> ReadHyperscanLine(std::string_view line, uint64_t number,
                                      const std::string& path) {
  if (HasNoRule(line)) return std::nullopt;
  const std::optional<HyperscanLine> parts = SplitHyperscanLine(line);
  if (!parts) Reject(path, number, "the file is Hyperscan's, so this line must be id:/regex/flags");
  Rule rule{.id = parts->id, .regex = "", .line = number};
  if (parts->regex.empty()) return rule;
  rule.regex = InlineFlags(*parts, number, path);
  if (parts->Has('Q')) return std::nullopt;

  const bool is_utf8 = parts->Has('8');
  rule.lack = LackOf(*parts);
  bool is_in_class = false;
  for (size_t at = 0; at < parts->regex.size();) {
    const std::string_view rest = std::string_view(parts->regex).substr(at);
    const std::string_view token = rest.substr(0, TokenLength(rest, is_in_class));
    if (!is_utf8 && (token == R"(\p)" || token == R"(\P)")) {
      rule.lack = R"(\p needs the flag 8: without it, Hyperscan reads the text as Latin-1)";
    }
    // With the flag m, $ matches before every line break, so its other choice is never taken.
    const bool is_dollar = token == "$" && !is_in_class &&
                           (!parts->Has('m') || parts->regex.find("-m") != std::string::npos);
    if (is_dollar || token == R"(\Z)") rule.takes_last_break = true;
    rule.regex += token.size() <= 2 ? Rewritten(token, is_in_class, is_utf8) : std::string(token);
    rule.columns.resize(rule.regex.size(), static_cast<uint32_t>(at + 1));
    is_in_class = is_in_class ? token != "]" : token.starts_with('[');
    at += token.size();
  }
  if (!rule.lack.empty()) rule.regex.assign(1, '(');
  return rule;
}

}  // namespace kiln::impl::tools
