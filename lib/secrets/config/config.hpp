// What a gitleaks config says.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "secrets/locate/regex.hpp"

namespace kiln::impl::secrets {

struct Allowlist {
  enum class Target : uint8_t { kSecret, kMatch, kLine };

  bool needs_all = false;         // If true, all of its lists must match, and not just one.
  std::set<std::string> commits;  // The hashes are in lower case.
  // Each of these regexes joins all entries of one list.
  std::optional<Regex> paths;
  std::optional<Regex> regexes;
  std::optional<Regex> stopwords;
  Target target = Target::kSecret;  // The regexes look at this part of a finding.
};

// Another rule, which must have a finding nearby.
struct Requirement {
  std::string id;
  std::optional<uint64_t> within_lines;
  std::optional<uint64_t> within_columns;
};

struct Rule {
  std::string id;
  bool is_generic = false;  // A rule with "generic" in its id yields its findings to other rules.
  std::string description;
  std::optional<Regex> regex;
  std::optional<Regex> path;
  uint64_t secret_group = 0;
  double entropy = 0;
  std::vector<std::string> keywords;
  std::vector<std::string> tags;
  bool skip_report = false;
  std::vector<Allowlist> allowlists;
  std::vector<Requirement> required;
  std::set<std::string> words{};  // Those that its regex and keywords spell out, in lower case.

  // Messages name the last place that defined the rule.
  std::string file;
  uint64_t line = 0;
};

struct Config {
  std::map<std::string, Rule> rules;  // The keys are the rules' ids.
  std::vector<Allowlist> allowlists;
  // The file or the variable at the top, or "" for the built-in rules.
  std::string name;
  std::vector<std::string> files;  // The config was read from these files.
  std::vector<std::string> warnings;
};

struct ConfigSource {
  // A file, or else a name for the text. An empty name stands for the built-in rules.
  std::string name;
  std::optional<std::string> text{};
  // Returns the file that useDefault extends, or fails with `why` and a remedy.
  std::function<std::string(const std::string& why)> find_default;
};

// Reads a config, extends it and checks it.
Config LoadConfig(const ConfigSource& source);

// Leaves only these rules to report anything. Fails if one is unknown.
void EnableOnly(const std::vector<std::string>& ids, Config& config);

}  // namespace kiln::impl::secrets
