#include "secrets/config/config_file.hpp"

#include <array>
#include <cstdio>

#include "core/error.hpp"

namespace kiln::impl::secrets {
namespace {

// The release of gitleaks whose configs are understood.
constexpr std::array<unsigned, 2> kGitleaksVersion{8, 30};

Regex ParseRegex(const Table& table, std::string_view key, const std::string& pattern) {
  if (pattern.find('\b') != std::string::npos) {
    table.Warn(key, R"(between double quotes, TOML reads \b as a backspace; use single quotes)");
  }
  try {
    return Regex::Parse(pattern);
  } catch (const Failure& failure) {
    const std::string id = table.String("id");
    table.RejectKey(
        key, fmt::format("{}is not valid in Go's syntax: {}",
                         id.empty() ? "" : "of the rule " + Quote(id) + " ", failure.what()));
  }
}

std::optional<Regex> OneRegex(const Table& table, std::string_view key) {
  const std::string pattern = table.String(key);
  if (pattern.empty()) return std::nullopt;
  return ParseRegex(table, key, pattern);
}

std::optional<Regex> ListOfRegexes(const Table& table, std::string_view key) {
  std::vector<Regex> regexes;
  for (const std::string& pattern : table.Strings(key)) {
    if (pattern.empty()) table.Warn(key, "an empty regex allows everything");
    regexes.push_back(ParseRegex(table, key, pattern));
  }
  if (regexes.empty()) return std::nullopt;
  return Regex::AnyOf(regexes);
}

std::vector<std::string> ListOfWords(const Table& table, std::string_view key) {
  std::vector<std::string> words = table.Strings(key);
  if (std::erase(words, "") != 0) table.Warn(key, "an empty word is ignored");
  return words;
}

std::set<std::string> CommitsOf(const Table& table) {
  std::set<std::string> commits;
  for (const std::string& commit : table.Strings("commits")) {
    const std::string hash = Lower(Trim(commit));
    if (hash.size() != 40 && hash.size() != 64) {
      table.Warn("commits", Quote(commit) + " allows no commit; give the full hash");
    }
    commits.insert(hash);
  }
  return commits;
}

Allowlist::Target TargetOf(const Table& table) {
  const std::string target = table.String("regexTarget");
  if (target.empty() || target == "secret") return Allowlist::Target::kSecret;
  if (target == "match") return Allowlist::Target::kMatch;
  if (target == "line") return Allowlist::Target::kLine;
  table.RejectKey("regexTarget", "must be secret, match or line, not " + Quote(target));
}

bool NeedsAll(const Table& table) {
  const std::string condition = Lower(table.String("condition"));
  if (condition == "and" || condition == "&&") return true;
  if (condition.empty() || condition == "or" || condition == "||") return false;
  table.RejectKey("condition", "must be AND or OR, not " + Quote(table.String("condition")));
}

constexpr std::string_view kAllowlistKeys =
    "description, condition, commits, paths, regexes, regexTarget, stopwords";

Allowlist ParseAllowlist(const Table& table) {
  Allowlist list{.needs_all = NeedsAll(table),
                 .commits = CommitsOf(table),
                 .paths = ListOfRegexes(table, "paths"),
                 .regexes = ListOfRegexes(table, "regexes"),
                 .stopwords = std::nullopt,
                 .target = TargetOf(table)};
  const std::vector<std::string> stopwords = ListOfWords(table, "stopwords");
  if (!table.Strings("stopwords").empty()) list.stopwords = Regex::AnyWord(stopwords);
  if (list.commits.empty() && !list.paths && !list.regexes && !list.stopwords) {
    Reject(table.file(), table.LineOf(), "an allowlist needs commits, paths, regexes or stopwords");
  }
  return list;
}

std::vector<Table> AllowlistTables(const Table& parent) {
  if (!parent.Has("allowlist")) return parent.Tables("allowlists");
  if (parent.Has("allowlists")) {
    parent.RejectKey("allowlist", "is the old form of allowlists, and cannot stand beside it");
  }
  return parent.Tables("allowlist");
}

std::string IdOf(const Table& table) {
  std::string id = table.String("id");
  if (Trim(id).empty()) table.RejectKey("id", "is missing or blank");
  return id;
}

Requirement ParseRequirement(const Table& table) {
  table.WarnOfOtherKeys("id, withinLines, withinColumns");
  return {.id = IdOf(table),
          .within_lines = table.Count("withinLines"),
          .within_columns = table.Count("withinColumns")};
}

Rule ParseRule(const Table& table) {
  table.WarnOfOtherKeys(
      "id, description, regex, path, secretGroup, entropy, keywords, tags, skipReport, allowlists, "
      "allowlist, required");
  Rule rule{.id = IdOf(table),
            .is_generic = Lower(table.String("id")).find("generic") != std::string::npos,
            .description = table.String("description"),
            .regex = OneRegex(table, "regex"),
            .path = OneRegex(table, "path"),
            .secret_group = table.Count("secretGroup").value_or(0),
            .entropy = table.Real("entropy"),
            .keywords = ListOfWords(table, "keywords"),
            .tags = table.Strings("tags"),
            .skip_report = table.Flag("skipReport"),
            .allowlists = {},
            .required = {},
            .file = table.file(),
            .line = table.LineOf()};
  for (const Table& allowlist : AllowlistTables(table)) {
    allowlist.WarnOfOtherKeys(kAllowlistKeys);
    rule.allowlists.push_back(ParseAllowlist(allowlist));
  }
  for (const Table& required : table.Tables("required")) {
    rule.required.push_back(ParseRequirement(required));
  }
  return rule;
}

std::map<std::string, Rule> ParseRules(const Table& top) {
  std::map<std::string, Rule> rules;
  for (const Table& table : top.Tables("rules")) {
    const Rule rule = ParseRule(table);
    if (rules.insert_or_assign(rule.id, rule).second) continue;
    table.Warn({}, "this replaces the earlier rule " + Quote(rule.id));
  }
  for (const auto& [id, rule] : rules) {
    for (const Requirement& requirement : rule.required) {
      if (rules.contains(requirement.id)) continue;
      Reject(rule.file, rule.line,
             fmt::format("the rule {} requires {}, which is not in this file", Quote(id),
                         Quote(requirement.id)));
    }
  }
  return rules;
}

ConfigFile::Extend ParseExtend(const Table& top) {
  const std::vector<Table> tables = top.Tables("extend");
  if (tables.empty()) return {};
  if (tables.size() > 1) top.RejectKey("extend", "can name only one base");
  const Table& table = tables.front();
  table.WarnOfOtherKeys("useDefault, path, disabledRules");
  const std::vector<std::string> disabled = table.Strings("disabledRules");
  ConfigFile::Extend extend{.use_default = table.Flag("useDefault"),
                            .path = table.String("path"),
                            .disabled_rules = {disabled.begin(), disabled.end()},
                            .line = table.LineOf()};
  if (extend.use_default && !extend.path.empty()) {
    table.RejectKey("path", "cannot stand beside useDefault");
  }
  if (!extend.has_base() && !disabled.empty()) {
    table.Warn({}, "disabledRules is ignored without useDefault or path");
  }
  return extend;
}

void WarnOfVersion(const Table& top) {
  const std::string wanted = top.String("minVersion");
  if (wanted.empty()) return;
  std::array<unsigned, 2> version{};
  const char* const digits = wanted.c_str() + (wanted.starts_with('v') ? 1 : 0);
  if (std::sscanf(digits, "%9u.%9u", version.data(), &version[1]) > 0 &&
      version <= kGitleaksVersion)
    return;
  top.Warn("minVersion",
           fmt::format("minVersion is {}, and only what gitleaks {}.{} knows is applied",
                       Quote(wanted), kGitleaksVersion[0], kGitleaksVersion[1]));
}

}  // namespace

ConfigFile ParseConfigFile(std::string_view text, const std::string& name, Warnings& warnings) {
  const toml::table document = ParseToml(text, name);
  const Table top(document, name, warnings);
  top.WarnOfOtherKeys("title, description, minVersion, extend, rules, allowlists, allowlist");
  WarnOfVersion(top);

  ConfigFile file{.name = name, .config = {}, .extend = ParseExtend(top), .targeted = {}};
  file.config.rules = ParseRules(top);
  for (const Table& table : AllowlistTables(top)) {
    table.WarnOfOtherKeys(fmt::format("{}, targetRules", kAllowlistKeys));
    const Allowlist allowlist = ParseAllowlist(table);
    const std::vector<std::string> targets = table.Strings("targetRules");
    if (targets.empty()) file.config.allowlists.push_back(allowlist);
    for (const std::string& id : targets) {
      file.targeted.push_back(
          {.allowlist = allowlist, .rule_id = id, .line = table.LineOf("targetRules")});
    }
  }
  return file;
}

}  // namespace kiln::impl::secrets
