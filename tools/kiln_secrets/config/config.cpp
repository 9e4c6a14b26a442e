#include "kiln_secrets/config/config.hpp"

#include <algorithm>

#include "common/text_file.hpp"
#include "common/tool.hpp"
#include "core/os/system.hpp"
#include "kiln_secrets/config/config_file.hpp"

namespace kiln::impl::tools::secrets {
namespace {

constexpr int kMostBases = 2;

std::string DefaultConfigPath(const ConfigPlaces& places, std::string_view why) {
  std::string path = places.default_config;
  if (path.empty()) path = Environment("KILN_SECRETS_DEFAULT_CONFIG");
  if (!path.empty()) return path;
  Fail(KILN_ERROR_INVALID_ARGUMENT,
       "{}, and Kiln ships no rules. Download gitleaks' default config from "
       "https://raw.githubusercontent.com/gitleaks/gitleaks/master/config/gitleaks.toml, and name "
       "it with --default-config FILE or in KILN_SECRETS_DEFAULT_CONFIG",
       why);
}

// Returns "" if none of the folders has a config.
std::string ConfigInFolders(const std::vector<std::string>& folders) {
  std::string found;
  for (const std::string& folder : folders) {
    const Path path = ToPath(folder) / ".gitleaks.toml";
    std::error_code error;
    if (std::filesystem::symlink_status(path, error).type() ==
        std::filesystem::file_type::not_found)
      continue;
    if (found.empty()) {
      found = ToText(path);
    } else if (!std::filesystem::equivalent(path, ToPath(found), error)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "both {} and {} could apply; scan the folders one at a time, or choose with --config",
           Quote(found), Quote(ToText(path)));
    }
  }
  return found;
}

ConfigFile ReadConfigFile(const std::string& path) {
  ConfigFile file = ParseConfigFile(ReadTextFile(path), path);
  file.config.files.push_back(path);
  return file;
}

ConfigFile ReadTopConfig(const ConfigPlaces& places) {
  std::string path = places.chosen;
  if (path.empty()) path = Environment("GITLEAKS_CONFIG");
  if (const std::string text = Environment("GITLEAKS_CONFIG_TOML"); path.empty() && !text.empty()) {
    return ParseConfigFile(text, "GITLEAKS_CONFIG_TOML");
  }
  if (path.empty()) path = ConfigInFolders(places.folders);
  if (path.empty()) {
    if (const std::string here = ConfigInFolders({"."}); !here.empty()) {
      Warn(here, 0,
           "it is in no scanned folder, so as in gitleaks it is not used; name it with --config");
    }
    path = DefaultConfigPath(places, "there is no --config, GITLEAKS_CONFIG or .gitleaks.toml");
  }
  return ReadConfigFile(path);
}

ConfigFile ReadBaseOf(const ConfigFile& child, const ConfigPlaces& places) {
  const ConfigFile::Extend& extend = child.extend;
  if (extend.use_default) {
    return ReadConfigFile(DefaultConfigPath(places, Printable(child.name) + " has useDefault"));
  }
  if (std::error_code error; !std::filesystem::exists(ToPath(extend.path), error)) {
    Reject(child.name, extend.line,
           fmt::format("there is no {} to extend; as in gitleaks, its path starts at the working "
                       "directory",
                       Quote(extend.path)));
  }
  return ReadConfigFile(extend.path);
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

void Extend(ConfigFile& child, Config base) {
  for (const std::string& id : child.extend.disabled_rules) {
    if (base.rules.erase(id) != 0) continue;
    Warn(child.name, child.extend.line, "the base has no rule " + Quote(id) + " to disable");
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

Config WithBases(ConfigFile file, const ConfigPlaces& places, int depth) {
  if (file.extend.has_base() && depth == kMostBases) {
    Warn(file.name, file.extend.line,
         fmt::format("this [extend] is ignored; as in gitleaks, only {} bases are read",
                     kMostBases));
  } else if (file.extend.has_base()) {
    Extend(file, WithBases(ReadBaseOf(file, places), places, depth + 1));
  }
  HandOutAllowlists(file);
  return std::move(file.config);
}

void CheckRule(const Rule& rule, const Config& config) {
  const std::string name = "the rule " + Quote(rule.id);
  if (!rule.regex && !rule.path) Reject(rule.file, rule.line, name + " has neither regex nor path");
  if (rule.regex && rule.secret_group != 0 && rule.secret_group > rule.regex->GroupCount()) {
    Reject(rule.file, rule.line,
           fmt::format("{} has secretGroup {}, but its regex has {} groups", name,
                       rule.secret_group, rule.regex->GroupCount()));
  }
  for (const Requirement& requirement : rule.required) {
    if (config.rules.contains(requirement.id)) continue;
    Warn(rule.file, rule.line,
         fmt::format("{} finds nothing, since it requires {}, which is disabled", name,
                     Quote(requirement.id)));
  }
}

}  // namespace

Config LoadConfig(const ConfigPlaces& places) {
  ConfigFile top = ReadTopConfig(places);
  const std::string name = top.name;
  Config config = WithBases(std::move(top), places, 0);
  if (config.rules.empty()) {
    Reject(name, 0,
           "it has no rules, so nothing would be found; add [[rules]], or [extend] with useDefault "
           "= true");
  }
  for (const auto& [id, rule] : config.rules) CheckRule(rule, config);
  return config;
}

}  // namespace kiln::impl::tools::secrets
