// What a gitleaks config says.
#pragma once

#include <map>
#include <set>

#include "kiln_secrets/locate/regex.hpp"

namespace kiln::impl::tools::secrets {

struct Allowlist {
  enum class Target : uint8_t { kSecret, kMatch, kLine };

  bool needs_all = false;         // Of the lists that it has. Otherwise one will do.
  std::set<std::string> commits;  // In lower case.
  // Each is a whole list.
  std::optional<Regex> paths;
  std::optional<Regex> regexes;
  std::optional<Regex> stopwords;
  Target target = Target::kSecret;  // Of the regexes.
};

// Another rule, which must have a finding nearby.
struct Requirement {
  std::string id;
  std::optional<uint64_t> within_lines;
  std::optional<uint64_t> within_columns;
};

struct Rule {
  std::string id;
  bool is_generic = false;  // By its id. Its findings yield to those of other rules.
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

  // Where it was last written, for messages.
  std::string file;
  uint64_t line = 0;
};

struct Config {
  std::map<std::string, Rule> rules;  // By id.
  std::vector<Allowlist> allowlists;
  std::vector<std::string> files;  // Those that it was read from.
};

struct ConfigPlaces {
  std::string chosen;  // These two may be empty.
  std::string default_config;
  std::vector<std::string> folders;  // Those that are scanned.
};

// Finds the config where gitleaks does, extends it and checks it.
Config LoadConfig(const ConfigPlaces& places);

}  // namespace kiln::impl::tools::secrets
