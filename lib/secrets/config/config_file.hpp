#pragma once

#include "secrets/config/config.hpp"
#include "secrets/config/table.hpp"

namespace kiln::impl::secrets {

// One file, before it is extended.
struct ConfigFile {
  struct Extend {
    bool use_default = false;
    std::string path;
    std::set<std::string> disabled_rules;
    uint64_t line = 0;

    [[nodiscard]] bool has_base() const { return use_default || !path.empty(); }
  };

  // An allowlist with targetRules gives one of these for each rule that it names.
  struct Targeted {
    Allowlist allowlist;
    std::string rule_id;
    uint64_t line;
  };

  std::string name;
  Config config;
  Extend extend;
  std::vector<Targeted> targeted;
};

// Warns of every setting that it does not apply.
ConfigFile ParseConfigFile(std::string_view text, const std::string& name, Warnings& warnings);

}  // namespace kiln::impl::secrets
