// What the tests of kiln-secrets share. Their rules and tokens are made up.
#pragma once

#include "core/sizes.hpp"
#include "support/process.hpp"
#include "support/vectors.hpp"

namespace kiln::test {

inline const std::string kTokenRule = R"(
[[rules]]
id = "token"
regex = '\btok_[a-z0-9]{8}\b'
)";

inline std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

inline std::string AsciiInUtf16(std::string_view text) {
  std::string bytes = "\xff\xfe";
  for (const char c : text) bytes += {c, '\0'};
  return bytes;
}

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
    return {"GITLEAKS_CONFIG=",
            "GITLEAKS_CONFIG_TOML=",
            "KILN_SECRETS_DEFAULT_CONFIG=",
            "NO_COLOR=",
            "GIT_CONFIG_GLOBAL=/dev/null",
            "GIT_CONFIG_NOSYSTEM=1",
            "PRE_COMMIT_REMOTE_NAME="};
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

  // What is said on standard error.
  static std::string Said(const Words& more = {"in"}) { return Scan(more).err; }

  // Runs a command of the shell, in which $0 is the tool.
  static Exit Shell(const std::string& command) {
    return Run("sh", {"-c", command, ToolPath("kiln-secrets")}, Isolated());
  }

  static std::string FoundWith(const std::string& config) {
    WriteFile("rules.toml", config);
    return Found();
  }
};

struct SecretsRepository : SecretsTree {
  SecretsRepository() {
    fs::create_directory("in");
    Git({"init", "--quiet", "--initial-branch=main"});
    Git({"config", "user.name", "Ünï Tester"});
    Git({"config", "user.email", "tester@example.org"});
  }

  static std::string Git(const Words& arguments) {
    // git lists commits by this date.
    static uint64_t seconds = 1'700'000'000;
    ++seconds;
    const std::string date = fmt::format("GIT_COMMITTER_DATE={} +0000", seconds);
    const Exit exit = Run("git", Words{"-C", "in", "-c", "diff.orderFile=/dev/null"} + arguments,
                          Isolated() + Words{date});
    BOOST_TEST_REQUIRE(exit.status == 0, exit.err);
    return std::string(Trim(exit.out));
  }

  // Returns the hash.
  static std::string Commit(const std::string& message = "A change") {
    Git({"add", "--all"});
    Git({"commit", "--quiet", "--date=2024-03-01T12:00:00+02:00", "--message", message});
    return Git({"rev-parse", "HEAD"});
  }

  static std::string Staged() {
    Git({"add", "--all"});
    return Found({"--staged", "in"});
  }
};

}  // namespace kiln::test
