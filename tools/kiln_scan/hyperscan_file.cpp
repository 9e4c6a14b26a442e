#include "kiln_scan/hyperscan_file.hpp"

#include <re2/re2.h>

#include <map>

#include "common/text_file.hpp"
#include "common/tool.hpp"

namespace kiln::tools {
namespace {

struct HyperscanLine {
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

// Hyperscan's flags as Kiln's, such as "(?is)".
std::string InlineFlags(const HyperscanLine& parts, uint64_t number, const std::string& path) {
  if (!parts.parameters.empty()) {
    Reject(path, number, "Kiln has none of Hyperscan's extended parameters, such as min_offset");
  }
  std::string flags;
  for (const char flag : parts.flags) {
    if (flag == 'W') Reject(path, number, R"(Kiln lacks the flag W: \w and \d know only ASCII)");
    if (flag == 'C') Reject(path, number, "Kiln lacks the flag C, for combinations of rules");
    // The last five do not change whether a pattern occurs.
    if (std::string_view("ism8QHLOPV").find(flag) == std::string_view::npos) {
      Reject(path, number, fmt::format("{} is no flag of Hyperscan's", Quote({&flag, 1})));
    }
    if (flag == 'i' || flag == 's' || flag == 'm') flags += flag;
    if (flag == '8') flags += 'u';
  }
  return flags.empty() ? "" : "(?" + flags + ")";
}

// One escape or byte of PCRE's, in Kiln's syntax.
std::string Rewritten(std::string_view token, bool is_in_class, bool is_utf8) {
  static const std::map<std::string_view, std::string_view> kClasses{{R"(\s)", "[:space:]"},
                                                                     {R"(\S)", "[:^space:]"},
                                                                     {R"(\v)", R"(\n-\r\x85)"},
                                                                     {R"(\h)", R"(\t \xa0)"},
                                                                     {R"(\e)", R"(\x1b)"}};
  if (const auto found = kClasses.find(token); found != kClasses.end()) {
    return is_in_class ? std::string(found->second) : fmt::format("[{}]", found->second);
  }
  // These two also match before a last newline.
  if (token == "$" && !is_in_class) return R"((?:$|\n\z))";
  if (token == R"(\Z)") return R"((?:\n?\z))";
  // Kiln would take a typed character's bytes as one unit.
  const auto byte = static_cast<uint8_t>(token.back());
  if (byte >= 0x80 && !is_utf8) return fmt::format(R"(\x{:02x})", byte);
  return std::string(token);
}

// The length of the piece of syntax at the start of `rest`.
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
  if (parts->flags.find('Q') != std::string::npos) return std::nullopt;

  const bool is_utf8 = parts->flags.find('8') != std::string::npos;
  bool is_in_class = false;
  for (size_t at = 0; at < parts->regex.size();) {
    const std::string_view rest = std::string_view(parts->regex).substr(at);
    const std::string_view token = rest.substr(0, TokenLength(rest, is_in_class));
    rule.regex += token.size() <= 2 ? Rewritten(token, is_in_class, is_utf8) : std::string(token);
    rule.columns.resize(rule.regex.size(), static_cast<uint32_t>(at + 1));
    is_in_class = is_in_class ? token != "]" : token.starts_with('[');
    at += token.size();
  }
  return rule;
}

}  // namespace kiln::tools
