// What the tests of kiln-secrets share. Their rules and tokens are made up.
#pragma once

#include "support/process.hpp"
#include "support/vectors.hpp"

namespace kiln::test {

inline const std::string kTokenRule = R"(
[[rules]]
id = "token"
regex = '\btok_[a-z0-9]{8}\b'
)";

// Runs in a new folder, with its config in rules.toml and the files to scan under in/.
struct SecretsTree : TemporaryDirectory {
  SecretsTree() {
    fs::current_path(root);
    WriteFile("rules.toml", kTokenRule);
  }
  SecretsTree(const SecretsTree&) = delete;
  SecretsTree& operator=(const SecretsTree&) = delete;
  ~SecretsTree() { fs::current_path("/"); }

  // Nothing of the user's own may reach the tool or git.
  static Words Isolated() {
    return {"GITLEAKS_CONFIG=", "GITLEAKS_CONFIG_TOML=",       "KILN_SECRETS_DEFAULT_CONFIG=",
            "NO_COLOR=",        "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"};
  }

  static Exit Bare(const Words& arguments, const Words& environment = {},
                   const std::string& input = "") {
    return Run("kiln-secrets", arguments, Isolated() + environment, input);
  }

  static Exit Scan(const Words& more = {"in"}, const std::string& input = "") {
    const Words provider = VariantUnderTest() == "host" ? WithoutOpenCl() : Words();
    return Bare(Words{"--config", "rules.toml"} + more, provider, input);
  }

  static Json Report(const Words& more = {"in"}, const std::string& input = "") {
    const Exit exit = Scan(Words{"--format=json", "--show-secrets"} + more, input);
    BOOST_TEST_REQUIRE(exit.status != 2, exit.err);
    return ParseJson(exit.out);
  }

  // A line of "path:rule:line secret" for each finding.
  static std::string Found(const Words& more = {"in"}, const std::string& input = "") {
    std::string lines;
    for (const Json& finding : Report(more, input)) {
      lines += fmt::format("{}:{}:{} {}\n", finding.value("File", ""), finding.value("RuleID", ""),
                           finding.value("StartLine", 0), finding.value("Secret", ""));
    }
    return lines;
  }

  static std::string FoundWith(const std::string& config) {
    WriteFile("rules.toml", config);
    return Found();
  }
};

}  // namespace kiln::test
