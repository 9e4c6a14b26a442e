#include "kiln_secrets/git/revisions.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "core/os/system.hpp"
#include "reading/input.hpp"

namespace kiln::impl::tools {
namespace {

using Mode = Arguments::Mode;
using secrets::Gap;

// gitleaks reads a patch, and its users pass options that shape one. Those choose no commits.
Words WithoutOutputOptions(const Words& words) {
  static const RE2 kForOutput(
      "-[pumcsz]|-[UMCB]\\d*%?|--(patch|no-patch|unified|cc|dd|diff-merges|no-diff-merges|remerge-"
      "diff|"
      "pretty|format|oneline|graph|decorate|color|abbrev|abbrev-commit|stat|numstat|shortstat|"
      "summary|name-only|name-status|output|relative|left-right|show-signature)(=.*)?");
  Words kept;
  bool is_past_options = false;
  for (const std::string& word : words) {
    is_past_options = is_past_options || word == "--";
    if (is_past_options || !RE2::FullMatch(word, kForOutput)) kept.push_back(word);
  }
  return kept;
}

// Only the latest stash has a ref. The others are in its log.
Words AllRefs(const Repository& repository) {
  Words words{"--all"};
  std::istringstream stashes(
      repository.Ask({"rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"})
          .value_or(""));
  words.insert(words.end(), std::istream_iterator<std::string>(stashes), {});
  return words;
}

struct Push {
  Words sent;
  Words had;  // The remote has these, though this repository may not.
};

Push PushFromHook() {
  // The pre-commit framework keeps git's lines to itself.
  if (!Environment("PRE_COMMIT_REMOTE_NAME").empty()) {
    const std::string to = Environment("PRE_COMMIT_TO_REF");
    const std::string from = Environment("PRE_COMMIT_FROM_REF");
    return {.sent = {to.empty() ? Environment("PRE_COMMIT_LOCAL_BRANCH") : to},
            .had = from.empty() ? Words() : Words{from}};
  }
  constexpr const char* kRemedy = "--pre-push reads the lines that git gives a pre-push hook";
  if (IsTerminal(stdin)) Fail(KILN_ERROR_INVALID_ARGUMENT, "{}, not a terminal", kRemedy);
  static const RE2 kLine(R"(.+ ([0-9a-f]{40,64}) \S+ ([0-9a-f]{40,64})\r?)", RE2::Latin1);
  const auto is_object = [](const std::string& id) {
    return id.find_first_not_of('0') != std::string::npos;
  };
  Push push;
  std::istringstream lines(InputFile("-").ReadAll(kGiB));
  for (std::string line, sent, had; std::getline(lines, line);) {
    if (!RE2::FullMatch(line, kLine, &sent, &had))
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{}, and standard input has something else", kRemedy);
    if (is_object(sent)) push.sent.push_back(sent);
    if (is_object(had)) push.had.push_back(had);
  }
  return push;
}

// Returns the annotated tags that `wants(id, name, target)` accepts.
std::vector<Revision> Tags(const Repository& repository, secrets::Tally& tally, const auto& wants) {
  constexpr const char* kFormat =
      "--format=%(objectname)%00%(refname:lstrip=2)%00%(objecttype)%00%(*objecttype)%00%(*"
      "objectname)%00"
      "%(taggername)%00%(taggeremail)%00%(taggerdate:unix)%00%(contents)%00";
  std::vector<Revision> tags;
  // Branches point at commits alone, and their messages would be printed in vain.
  const Words arguments{"for-each-ref", kFormat, "refs/tags"};
  repository.Run(arguments, "", [&](Fields& fields) {
    while (!fields.AtEnd()) {
      const std::string id = fields.Take();
      const std::string name = fields.Take();
      const std::string type = fields.Take();
      const std::string target_type = fields.Take();
      secrets::Commit tag = TakeCommit(fields.Take(), fields);
      fields.Take('\n');
      if (!wants(id, name, tag.hash)) continue;
      const std::string& last_type = type == "tag" ? target_type : type;
      if (last_type == "tree" || last_type == "blob") ++tally.gaps[Gap::kOtherRef];
      std::erase_if(tag.email, [](char c) { return c == '<' || c == '>'; });
      if (type == "tag")
        tags.push_back({.commit = std::make_shared<secrets::Commit>(tag), .tag = name});
    }
  });
  return tags;
}

}  // namespace

std::vector<Revision> ListRevisions(const Arguments& arguments, const Repository& repository,
                                    secrets::Search& search) {
  const auto tick = [&] { search.Tick(); };
  if (arguments.mode == Mode::kStaged)
    return repository.Changes("diff", {"--staged", "--find-renames"}, tick);
  if (arguments.mode == Mode::kUnstaged)
    return repository.Changes("diff", {"--find-renames"}, tick);

  Words words{"--root", "-c", "--full-history", "--no-show-signature"};
  Words chosen = arguments.log_words.empty() ? Words() : WithoutOutputOptions(arguments.log_words);
  std::string input;
  if (arguments.mode == Mode::kPush) {
    const Push push = PushFromHook();
    if (push.sent.empty()) return {};
    chosen = push.sent;
    for (const std::string& id : push.sent) input += id + "\n";
    for (const std::string& id : push.had) input += "^" + id + "\n";
    const std::string remote =
        arguments.remote.empty() ? Environment("PRE_COMMIT_REMOTE_NAME") : arguments.remote;
    words.insert(words.end(), {"--ignore-missing", "--stdin", "--not",
                               remote.empty() ? "--remotes" : "--remotes=" + remote + "/*"});
  } else {
    if (arguments.log_words.empty()) chosen = AllRefs(repository);
    words.insert(words.end(), chosen.begin(), chosen.end());
    // With no path after it, this keeps git from taking a branch for a file of the same name.
    if (chosen.size() == 1 || arguments.log_words.empty()) words.emplace_back("--");
  }
  std::vector<Revision> commits = repository.Changes("log", words, tick, input);

  std::set<std::string> named(chosen.begin(), chosen.end());
  std::set<std::string> scanned;
  for (const Revision& revision : commits) {
    if (!revision.commit) Fail(KILN_ERROR_IO, "git printed changes without their commit");
    scanned.insert(revision.commit->hash);
    // Only a scan that reaches the cut can have lost anything to it.
    if (revision.parents.empty() && repository.is_shallow())
      search.tally().gaps[Gap::kShallowHistory] = 1;
  }
  std::vector<Revision> revisions =
      Tags(repository, search.tally(), [&](const auto& id, const auto& name, const auto& target) {
        if (named.contains(id) || named.contains(name) || named.contains("refs/tags/" + name))
          return true;
        return arguments.mode != Mode::kPush &&
               (named.contains("--all") || scanned.contains(target));
      });
  std::ranges::move(commits, std::back_inserter(revisions));
  return revisions;
}

}  // namespace kiln::impl::tools
