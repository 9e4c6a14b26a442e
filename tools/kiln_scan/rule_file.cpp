#include "kiln_scan/rule_file.hpp"

#include <algorithm>

#include "common/tool.hpp"
#include "kiln_scan/hyperscan_file.hpp"
#include "kiln_scan/rule_hints.hpp"
#include "reading/toml.hpp"

namespace kiln::impl::tools {
namespace {

void Add(std::vector<Rule>& rules, Rule rule, const std::string& path) {
  if (rule.regex.empty())
    Reject(path, rule.line, "the regex is empty, so it would match everything");
  if (rule.id.empty()) rule.id = std::to_string(rule.line);
  if (rules.size() == KILN_SCAN_MAX_PATTERNS) {
    Reject(path, rule.line, fmt::format("the limit is {} rules", KILN_SCAN_MAX_PATTERNS));
  }
  rules.push_back(std::move(rule));
}

RuleFile FromLines(std::string_view text, const std::string& path) {
  RuleFile file{.path = path, .rules = {}};
  std::vector<std::string_view> lines;
  AnyLine(text, [&](std::string_view line, uint64_t number) {
    if (Trim(line).empty()) return false;
    const size_t tab = line.find('\t');
    const bool bare = tab == std::string_view::npos;
    Add(file.rules,
        {bare ? "" : std::string(Trim(line.substr(0, tab))),
         std::string(bare ? line : line.substr(tab + 1)), number},
        path);
    lines.push_back(line);
    return false;
  });
  CheckOrderOfColumns(file);
  WarnOfLikelyMistakes(file, lines);
  return file;
}

RuleFile FromHyperscan(std::string_view text, const std::string& path) {
  // A rule asks for UTF-8 with its flag 8.
  RuleFile file{.path = path, .rules = {}, .is_utf8 = false};
  AnyLine(text, [&](std::string_view line, uint64_t number) {
    if (auto rule = ReadHyperscanLine(line, number, path)) Add(file.rules, std::move(*rule), path);
    return false;
  });
  return file;
}

void WarnOfExtend(const toml::table& config, const std::string& path) {
  const toml::table* const extend = ValueOf(config, "extend", path).as_table();
  if (extend == nullptr) return;
  const std::string base = ValueOf(*extend, "path", path).value_or(std::string());
  if (base.empty() && !ValueOf(*extend, "usedefault", path).value_or(false)) return;
  Warn(path, extend->source().begin.line,
       fmt::format(
           "[extend] is not followed, so the rules of {} are left out; scan with that file too",
           base.empty() ? "gitleaks' default config" : Quote(base)));
}

RuleFile FromGitleaks(std::string_view text, const std::string& path) {
  const toml::table config = ParseToml(text, path);
  WarnOfExtend(config, path);
  const toml::array* const entries = ValueOf(config, "rules", path).as_array();
  if (entries == nullptr) Reject(path, 0, "it has no [[rules]]");
  RuleFile file{.path = path, .rules = {}, .is_utf8 = true};
  for (const toml::node& entry : *entries) {
    const uint64_t line = entry.source().begin.line;
    if (!entry.is_table()) Reject(path, line, "each of the rules must be a table");
    const auto text_of = [&](std::string_view key) {
      const toml::node_view value = ValueOf(*entry.as_table(), key, path);
      if (value && !value.is_string())
        Reject(path, line, fmt::format("the rule's {} must be a string", key));
      return value.value_or(std::string());
    };
    Rule rule{.id = text_of("id"), .regex = text_of("regex"), .line = line};
    if (!rule.regex.empty()) Add(file.rules, std::move(rule), path);
  }
  Say(
      fmt::format("{}: only its regexes apply ({} of its {} rules have one), not keywords, "
                  "entropy, paths, allowlists or [extend]",
                  Printable(path), file.rules.size(), entries->size()));
  WarnOfLikelyMistakes(file, {});
  return file;
}

// Every line of such a file would pass for a regex, and the scan would then miss its matches.
void RefuseOtherFormats(const std::string& path) {
  for (const char* extension : {".csv", ".json", ".yaml", ".yml"}) {
    if (!Lower(path).ends_with(extension)) continue;
    Reject(path, 0,
           fmt::format("rules are not read from {} files; write id<TAB>regex lines in a .tsv or "
                       ".txt file, or give a gitleaks .toml config",
                       extension));
  }
}

void SayRefusals(const RuleFile& file, std::span<const scan::BadPattern> refusals) {
  for (const auto& [pattern, column, reason] : refusals) {
    const Rule& rule = file.rules[pattern];
    Say(fmt::format("{}:{}: rule {}, column {}: {}", Printable(file.path), rule.line,
                    Quote(rule.id), rule.ColumnOf(column), rule.ReasonFor(reason)));
  }
}

}  // namespace

RuleFile ReadRules(const std::string& path) {
  RefuseOtherFormats(path);
  const std::string text = ReadTextFile(path);
  const bool is_toml = Lower(path).ends_with(".toml") ||
                       AnyLine(text, [](std::string_view line, uint64_t /*number*/) {
                         std::string bare = Lower(line.substr(0, line.find('#')));
                         std::erase_if(bare, [](char c) { return c == ' ' || c == '\t'; });
                         return bare == "[[rules]]" || bare == "[extend]" || bare == "rules=[" ||
                                bare.starts_with("rules=[{");
                       });
  const auto read_lines = IsHyperscanFile(text) ? FromHyperscan : FromLines;
  RuleFile file = is_toml ? FromGitleaks(text, path) : read_lines(text, path);
  if (file.rules.empty()) Reject(path, 0, "it has no rules");
  return file;
}

void RequireExactSpans(RuleFile& file) {
  for (Rule& rule : file.rules) {
    if (!rule.takes_last_break || !rule.lack.empty()) continue;
    rule.lack =
        R"(Hyperscan's $ and \Z also match before a last line break, which Kiln cannot locate; write \z, or $ with the flag m)";
    rule.regex.assign(1, '(');
  }
}

scan::Rules Compile(const RuleFile& file, scan::RuleOptions options) {
  const size_t count = file.rules.size();
  std::vector<std::string_view> patterns(count);
  std::ranges::transform(file.rules, patterns.begin(), &Rule::regex);
  options.utf8 = file.is_utf8.value_or(options.utf8);
  try {
    scan::Rules rules(patterns, options);
    const size_t skipped = rules.skipped().size();
    if (skipped == 0) return rules;
    SayRefusals(file, rules.skipped());
    if (skipped == count) Reject(file.path, 0, "none of its rules can be used");
    Warn(file.path, 0, fmt::format("{} of its {} rules are skipped", skipped, count));
    return rules;
  } catch (const scan::RefusedPatterns& refused) {
    SayRefusals(file, refused.refusals);
    Reject(file.path, 0,
           fmt::format("{} of its {} rules cannot be used; --skip-refused goes on without them",
                       refused.refusals.size(), count));
  }
}

}  // namespace kiln::impl::tools
