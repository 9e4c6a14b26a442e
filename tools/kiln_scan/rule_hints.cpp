#include "kiln_scan/rule_hints.hpp"

#include <re2/re2.h>

#include "common/tool.hpp"
#include "reading/text_file.hpp"

namespace kiln::impl::tools {
namespace {

enum class Subject : uint8_t {
  kLine,      // The sign is looked for in a whole line.
  kRegex,     // It is looked for in a line's regex.
  kSyntax,    // It may start anywhere in that regex outside escapes and brackets.
  kAnySyntax  // This is like kSyntax, and also covers a config's regexes.
};

struct RuleWarning {
  Subject subject;
  const char* sign;  // This regex must match from the subject's start.
  const char* cause;
};

constexpr auto kRuleWarnings = std::to_array<RuleWarning>({
    {Subject::kLine, R"("[^\t]*\t|[^\t]*\t.*\t)",
     "all after the first tab is the regex, with any quotes and further tabs"},
    {Subject::kLine, R"([^\t]*\t"[^"]*(?:,|"")(?:[^"]|"")*"\s*$|"[^"\t]*""(?:[^"\t]|"")*"\s*$)",
     "the regex looks quoted by a spreadsheet, and the quotes count as part of it; save the file "
     "without quoting"},
    {Subject::kLine, R"([\w.-]+(?:  +[^\t ]| [^\t ]*[\[\\])[^\t]*$)",
     "all of the line is the regex; if its first word is an id, put a tab after it, not spaces"},
    {Subject::kLine, "(?:#|//) ", "no line is a comment, so this one is a rule"},
    {Subject::kRegex, R"((?: |\xc2\xa0)[^*+?{]|.*[^\\](?: |\xc2\xa0)$)",
     "the space at the start or end of the regex must match too; remove it, or write [ ]"},
    {Subject::kLine, R"([\w.-]+:/[^/\t][^\t]*/[ismHV8WPLQC]*$)",
     "all of the line is the regex; a file of Hyperscan's has only id:/regex/flags, with numbers "
     "as ids"},
    {Subject::kRegex, "/.+/[gims]+$",
     "the slashes and flags around the regex must match too; write /x/i as (?i)x"},
    {Subject::kAnySyntax,
     R"(\{(?: *, *\d+ *| +\d+(?:, *\d*)? *|\d+(?: +,? *\d*|, +\d*|,\d+ ) *)\})",
     "these braces are plain text; a repeat has a minimum and no spaces, as in {0,20}"},
    {Subject::kAnySyntax, R"(\\b\{(?:start|end))",
     R"(\b{start} and \b{end} are \b and then plain text here; write \b)"},
    {Subject::kSyntax, R"(\\<[\w(\[\\]|[\w)\]+*]\\>)",
     R"(\< and \> are plain < and > here; write \b for a word's edge)"},
    {Subject::kAnySyntax, R"(\[(?:\\.|[^\]\\])+(?:&&|--\[|~~\[|-\[\w))",
     "classes cannot be intersected or subtracted, so those signs are members; list the ranges"},
});

// This skips escapes, classes in brackets, and other single bytes.
constexpr std::string_view kTokens = R"((?:\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[^\\\[])*?)";

void WarnOf(const RuleFile& file, std::span<const std::string_view> lines,
            const RuleWarning& warning) {
  const bool is_syntax =
      warning.subject == Subject::kSyntax || warning.subject == Subject::kAnySyntax;
  const RE2 sign(fmt::format("^{}(?:{})", is_syntax ? kTokens : "", warning.sign), RE2::Latin1);
  constexpr size_t kMostNamed = 3;
  size_t count = 0;
  for (size_t i = 0; i < file.rules.size(); ++i) {
    const std::string_view text =
        warning.subject == Subject::kLine ? lines[i] : file.rules[i].regex;
    if (!RE2::PartialMatch(std::string(text), sign)) continue;
    ++count;
    if (count > kMostNamed) continue;
    Warn(file.path, file.rules[i].line, warning.cause);
  }
  if (count <= kMostNamed) return;
  Warn(file.path, 0, fmt::format("and likewise on {} more", count - kMostNamed));
}

// Returns how many more metacharacters the id has than the regex.
ptrdiff_t SurplusOfSigns(const Rule& rule) {
  const auto is_sign = [](char c) {
    return std::string_view(R"(\[{^$*+?|)").find(c) != std::string_view::npos;
  };
  return std::ranges::count_if(rule.id, is_sign) - std::ranges::count_if(rule.regex, is_sign);
}

bool IsPlainlySwapped(const Rule& rule) {
  // This finds an escape, a range, a count, a repeated class or dot, a group with flags, or an
  // anchor.
  static const RE2 kRegexSyntax(
      R"(\\[bdswDSW](?:[^a-z]|$)|\\\.|\\x[[:xdigit:]]{2}|\[[^\]]*\w-\w|\{\d+,?\d*\}|[.\]][*+]|\(\?|^\^)",
      RE2::Latin1);
  static const RE2 kPlainName(R"([\w\x80-\xff .,:/()#'-]+)", RE2::Latin1);
  return RE2::PartialMatch(rule.id, kRegexSyntax) && RE2::FullMatch(rule.regex, kPlainName);
}

}  // namespace

void CheckOrderOfColumns(const RuleFile& file) {
  constexpr const char* kCause =
      "the two columns look swapped: the id goes first, then a tab, and then the regex";
  const auto& rules = file.rules;
  const bool has_usual_line =
      std::ranges::any_of(rules, [](const Rule& rule) { return SurplusOfSigns(rule) < 0; });
  const auto plain = std::ranges::find_if(rules, IsPlainlySwapped);
  const auto likely =
      std::ranges::find_if(rules, [](const Rule& rule) { return SurplusOfSigns(rule) > 0; });
  if (plain != rules.end()) {
    if (!has_usual_line) Reject(file.path, plain->line, kCause);
    Warn(file.path, plain->line, kCause);
  } else if (likely != rules.end() && !has_usual_line) {
    Warn(file.path, likely->line, kCause);
  }
}

void WarnOfLikelyMistakes(const RuleFile& file, std::span<const std::string_view> lines) {
  for (const RuleWarning& warning : kRuleWarnings) {
    if (!lines.empty() || warning.subject == Subject::kAnySyntax) WarnOf(file, lines, warning);
  }
}

}  // namespace kiln::impl::tools
