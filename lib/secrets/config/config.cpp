#include "secrets/config/config.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/place.hpp"
#include "reading/text_file.hpp"
#include "secrets/config/config_file.hpp"

namespace kiln::impl::embedded {
extern const std::string_view builtin;
}

namespace kiln::impl::secrets {
namespace {

constexpr int kMostBases = 2;

ConfigFile ReadConfigFile(const std::string& path, Warnings& warnings) {
  ConfigFile file = ParseConfigFile(ReadTextFile(path), path, warnings);
  file.config.files.push_back(path);
  return file;
}

ConfigFile ReadTop(const ConfigSource& source, Warnings& warnings) {
  if (source.name.empty())
    return ParseConfigFile(embedded::builtin, "the built-in rules", warnings);
  if (source.text) return ParseConfigFile(*source.text, source.name, warnings);
  return ReadConfigFile(source.name, warnings);
}

ConfigFile ReadBaseOf(const ConfigFile& child, const ConfigSource& source, Warnings& warnings) {
  const ConfigFile::Extend& extend = child.extend;
  if (extend.use_default) {
    return ReadConfigFile(source.find_default(Printable(child.name) + " has useDefault"), warnings);
  }
  if (std::error_code error; !std::filesystem::exists(ToPath(extend.path), error)) {
    Reject(child.name, extend.line,
           fmt::format("there is no {} to extend; as in gitleaks, its path starts at the working "
                       "directory",
                       Quote(extend.path)));
  }
  return ReadConfigFile(extend.path, warnings);
}

template <typename Item>
void AddAll(std::vector<Item>& to, const std::vector<Item>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void Inherit(Rule& child, const Rule& base) {
  if (child.description.empty()) child.description = base.description;
  if (!child.regex) child.regex = base.regex;
  if (!child.path) child.path = base.path;
  if (child.entropy == 0) child.entropy = base.entropy;
  if (child.secret_group == 0) child.secret_group = base.secret_group;
  if (base.skip_report) child.skip_report = true;
  child.tags.insert(child.tags.begin(), base.tags.begin(), base.tags.end());
  AddAll(child.keywords, base.keywords);
  AddAll(child.allowlists, base.allowlists);
  AddAll(child.required, base.required);
}

void Extend(ConfigFile& child, Config base, Warnings& warnings) {
  for (const std::string& id : child.extend.disabled_rules) {
    if (base.rules.erase(id) != 0) continue;
    warnings.Add(child.name, child.extend.line,
                 "the base has no rule " + Quote(id) + " to disable");
  }
  for (const auto& [id, rule] : base.rules) {
    const auto [entry, is_new] = child.config.rules.try_emplace(id, rule);
    if (!is_new) Inherit(entry->second, rule);
  }
  AddAll(child.config.allowlists, base.allowlists);
  AddAll(child.config.files, base.files);
}

void HandOutAllowlists(ConfigFile& file) {
  for (const auto& [allowlist, rule_id, line] : file.targeted) {
    const auto rule = file.config.rules.find(rule_id);
    if (rule == file.config.rules.end()) {
      Reject(file.name, line,
             "targetRules names " + Quote(rule_id) + ", but there is no such rule");
    }
    rule->second.allowlists.push_back(allowlist);
  }
}

Config WithBases(ConfigFile file, const ConfigSource& source, int depth, Warnings& warnings) {
  if (file.extend.has_base() && depth == kMostBases) {
    warnings.Add(file.name, file.extend.line,
                 fmt::format("this [extend] is ignored; as in gitleaks, only {} bases are read",
                             kMostBases));
  } else if (file.extend.has_base()) {
    ConfigFile base = ReadBaseOf(file, source, warnings);
    Extend(file, WithBases(std::move(base), source, depth + 1, warnings), warnings);
  }
  HandOutAllowlists(file);
  return std::move(file.config);
}

std::set<std::string> WordsOf(const Rule& rule) {
  std::set<std::string> words;
  if (rule.regex) words = rule.regex->LiteralWords();
  for (const std::string& keyword : rule.keywords)
    words.merge(Regex::AnyWord({&keyword, 1}).LiteralWords());
  return words;
}

void CheckRule(const Rule& rule, const Config& config, Warnings& warnings) {
  const std::string name = "the rule " + Quote(rule.id);
  if (!rule.regex && !rule.path) Reject(rule.file, rule.line, name + " has neither regex nor path");
  if (rule.regex && rule.secret_group != 0 && rule.secret_group > rule.regex->GroupCount()) {
    Reject(rule.file, rule.line,
           fmt::format("{} has secretGroup {}, but its regex has {} groups", name,
                       rule.secret_group, rule.regex->GroupCount()));
  }
  for (const Requirement& requirement : rule.required) {
    if (config.rules.contains(requirement.id)) continue;
    warnings.Add(rule.file, rule.line,
                 fmt::format("{} finds nothing, since it requires {}, which is disabled", name,
                             Quote(requirement.id)));
  }
}

}  // namespace

Config LoadConfig(const ConfigSource& source) {
  Warnings warnings;
  Config config = WithBases(ReadTop(source, warnings), source, 0, warnings);
  if (config.rules.empty()) {
    Reject(source.name, 0,
           "it has no rules, so nothing would be found; add [[rules]], or [extend] with useDefault "
           "= true");
  }
  for (const auto& [id, rule] : config.rules) CheckRule(rule, config, warnings);
  for (auto& [id, rule] : config.rules) rule.words = WordsOf(rule);
  config.name = source.name;
  config.warnings = warnings.Texts();
  return config;
}

void EnableOnly(const std::vector<std::string>& ids, Config& config) {
  for (const std::string& id : ids) {
    if (config.rules.contains(id)) continue;
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the config has no rule {} to enable", Quote(id));
  }
  // The others stay, since an enabled rule may require them.
  for (auto& [id, rule] : config.rules) {
    if (std::ranges::count(ids, id) == 0) rule.skip_report = true;
  }
}

}  // namespace kiln::impl::secrets
