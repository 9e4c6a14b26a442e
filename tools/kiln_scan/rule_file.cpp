#include "kiln_scan/rule_file.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "common/input.hpp"
#include "common/tool.hpp"
#include "kiln_scan/toml_limits.hpp"

namespace kiln::tools {
namespace {

[[noreturn]] void Reject(const std::string& path, uint64_t line, std::string_view reason) {
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{}{}: {}", Printable(path),
       line != 0 ? fmt::format(":{}", line) : "", reason);
}

std::string TextOf(const std::string& path) {
  constexpr size_t kLargest = 32 * kMiB;
  std::string text;
  try {
    text = InputFile(path).ReadAll(kLargest + 1);
  } catch (const Failure& failure) {
    Reject(path, 0, failure.what());
  }
  if (text.size() > kLargest) Reject(path, 0, "a rule file may have at most " + ByteSize(kLargest));
  if (text.find('\0') != std::string::npos) {
    Reject(path, 0, "it has NUL bytes; save it as UTF-8, not UTF-16, and write a NUL as \\x00");
  }
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

// Until `visit(line, number)` returns true. Lines end with LF, CRLF or CR.
bool AnyLine(std::string_view text, const auto& visit) {
  for (uint64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (visit(line, number)) return true;
    text.remove_prefix(line.size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return false;
}

void Add(std::vector<Rule>& rules, Rule rule, const std::string& path) {
  if (rule.regex.empty())
    Reject(path, rule.line, "the regex is empty, so it would match everything");
  if (rule.id.empty()) rule.id = std::to_string(rule.line);
  if (rules.size() == KILN_SCAN_MAX_PATTERNS) {
    Reject(path, rule.line, fmt::format("the limit is {} rules", KILN_SCAN_MAX_PATTERNS));
  }
  rules.push_back(std::move(rule));
}

std::vector<Rule> FromLines(std::string_view text, const std::string& path) {
  std::vector<Rule> rules;
  AnyLine(text, [&](std::string_view line, uint64_t number) {
    if (Trim(line).empty()) return false;
    const size_t tab = line.find('\t');
    const bool bare = tab == std::string_view::npos;
    if (!bare && (line.starts_with('"') || line.find('\t', tab + 1) != std::string_view::npos)) {
      Say(fmt::format(
          "warning: {}:{}: all after the first tab is the regex, with any quotes and further tabs",
          Printable(path), number));
    }
    Add(rules,
        {bare ? "" : std::string(Trim(line.substr(0, tab))),
         std::string(bare ? line : line.substr(tab + 1)), number},
        path);
    return false;
  });
  return rules;
}

std::vector<Rule> FromGitleaks(std::string_view text, const std::string& path) {
  if (const std::optional<Excess> excess = FindTomlExcess(text)) {
    Reject(path, excess->line, excess->limit);
  }
  toml::table config;
  try {
    config = toml::parse(text);
  } catch (const toml::parse_error& error) {
    Reject(path, error.source().begin.line, "not valid TOML: " + Printable(error.description()));
  }
  const toml::array* const entries = config["rules"].as_array();
  if (entries == nullptr) Reject(path, 0, "it has no [[rules]]");
  std::vector<Rule> rules;
  for (const toml::node& node : *entries) {
    const toml::node_view entry(node);
    const uint64_t line = node.source().begin.line;
    if (!entry.is_table()) Reject(path, line, "each of the rules must be a table");
    for (const char* key : {"id", "regex"}) {
      if (entry[key] && !entry[key].is_string())
        Reject(path, line, fmt::format("the rule's {} must be a string", key));
    }
    const std::string regex = entry["regex"].value_or(std::string());
    if (!regex.empty()) Add(rules, {entry["id"].value_or(std::string()), regex, line}, path);
  }
  Say(
      fmt::format("{}: only its regexes apply ({} of its {} rules have one), not keywords, "
                  "entropy, paths, allowlists or [extend]",
                  Printable(path), rules.size(), entries->size()));
  return rules;
}

}  // namespace

std::vector<Rule> ReadRules(const std::string& path) {
  const std::string text = TextOf(path);
  const bool is_toml =
      Lower(path).ends_with(".toml") ||
      AnyLine(text, [](std::string_view line, uint64_t /*number*/) {
        std::string bare(line.substr(0, line.find('#')));
        std::erase_if(bare, [](char c) { return c == ' ' || c == '\t'; });
        return bare == "[[rules]]" || bare == "rules=[" || bare.starts_with("rules=[{");
      });
  std::vector<Rule> rules = is_toml ? FromGitleaks(text, path) : FromLines(text, path);
  if (rules.empty()) Reject(path, 0, "it has no rules");
  return rules;
}

scan::Rules Compile(const std::vector<Rule>& rules, const std::string& path) {
  std::vector<std::string_view> patterns(rules.size());
  std::ranges::transform(rules, patterns.begin(), &Rule::regex);
  try {
    return scan::Rules(patterns);
  } catch (const scan::RefusedPatterns& refused) {
    for (const auto& [pattern, column, reason] : refused.refusals) {
      Say(fmt::format("{}:{}: rule {}, column {}: {}", Printable(path), rules[pattern].line,
                      Quote(rules[pattern].id), column, reason));
    }
    Reject(path, 0,
           fmt::format("{} of its {} rules cannot be used", refused.refusals.size(), rules.size()));
  }
}

}  // namespace kiln::tools
