#include "kiln_secrets/git/push.hpp"

#include <re2/re2.h>

#include <sstream>

#include "common/os/process.hpp"
#include "core/error.hpp"
#include "core/os/system.hpp"
#include "reading/input.hpp"

namespace kiln::impl::tools {
namespace {

bool IsObject(const std::string& id) { return id.find_first_not_of('0') != std::string::npos; }

std::string RefsOf(const std::string& remote) {
  return remote.empty() ? "--remotes" : "--remotes=" + remote + "/*";
}

// Tells whether this repository believes that the remote has a branch.
bool IsTracked(const Repository& repository, const std::string& remote, const std::string& branch) {
  const std::string ref =
      fmt::format("refs/remotes/{}/{}", remote.empty() ? "origin" : remote, branch);
  return repository.Ask({"rev-parse", "--verify", "--quiet", ref}).has_value();
}

}  // namespace

Push ReadPush(const Repository& repository, const std::string& remote) {
  if (const std::string name = Environment("PRE_COMMIT_REMOTE_NAME"); !name.empty()) {
    const std::string to = Environment("PRE_COMMIT_TO_REF");
    const std::string from = Environment("PRE_COMMIT_FROM_REF");
    return {.sent = {to.empty() ? Environment("PRE_COMMIT_LOCAL_BRANCH") : to},
            .had = from.empty() ? Words() : Words{from},
            .tracked = RefsOf(name)};
  }
  constexpr const char* kRemedy = "--pre-push reads the lines that git gives a pre-push hook";
  if (IsTerminal(stdin)) Fail(KILN_ERROR_INVALID_ARGUMENT, "{}, not a terminal", kRemedy);
  static const RE2 kLine(R"(.+ ([0-9a-f]{40,64}) (?:refs/heads/)?(\S+) ([0-9a-f]{40,64})\r?)",
                         RE2::Latin1);
  Push push{.sent = {}, .had = {}, .tracked = RefsOf(remote)};
  std::istringstream lines(InputFile("-").ReadAll(kGiB));
  for (std::string line, sent, branch, had; std::getline(lines, line);) {
    if (!RE2::FullMatch(line, kLine, &sent, &branch, &had))
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{}, and standard input has something else", kRemedy);
    if (IsObject(sent)) push.sent.push_back(sent);
    if (IsObject(had)) push.had.push_back(had);
    // So it is when a private repository is published under the old remote's name.
    if (!IsObject(had) && !branch.starts_with("refs/") && IsTracked(repository, remote, branch))
      push.tracked.clear();
  }
  return push;
}

}  // namespace kiln::impl::tools
