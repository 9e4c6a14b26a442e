#include "kiln_secrets/git/revisions.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "core/error.hpp"
#include "kiln_secrets/git/push.hpp"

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
  const Words question{"rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"};
  return WordsIn("--all " + repository.Ask(question).value_or(""));
}

// With these, the commits that a merge brings may not be listed, and gitleaks sees what they bring
// in the merge itself.
bool ShowsWhatMergesBring(const std::string& option) {
  static const RE2 kOptions("--first-parent|-m|--dd|--diff-merges=(first-parent|1|separate|m|on)");
  return RE2::FullMatch(option, kOptions);
}

// Returns the annotated tags that `wants(id, name, target)` accepts.
std::vector<Revision> Tags(const Repository& repository, secrets::Tally& tally, const auto& wants) {
  constexpr const char* kFormat =
      "--format=%(objectname)%00%(refname:lstrip=2)%00%(objecttype)%00%(*objecttype)%00"
      "%(*objectname)%00%(taggername)%00%(taggeremail)%00%(taggerdate:unix)%00"
      "%(if:equals=tag)%(objecttype)%(then)%(contents)%(end)%00";
  std::vector<Revision> tags;
  repository.Run({"for-each-ref", kFormat}, "", [&](Fields& fields) {
    while (!fields.AtEnd()) {
      const std::string id = fields.Take();
      const std::string name = fields.Take();
      const std::string type = fields.Take();
      const std::string target_type = fields.Take();
      secrets::Commit tag = TakeCommit(fields.Take(), fields);
      fields.Take('\n');
      if (!wants(id, name, tag.hash)) continue;
      if ((type == "tag" ? target_type : type) != "commit") ++tally.gaps[Gap::kOtherRef];
      std::erase_if(tag.email, [](char c) { return c == '<' || c == '>'; });
      if (type == "tag")
        tags.push_back({.commit = std::make_shared<secrets::Commit>(tag), .tag = name});
    }
  });
  return tags;
}

// How git log is told which commits to list.
struct Choice {
  Words words;
  std::string input{};
  std::set<std::string> named{};  // The refs and objects that are asked for by themselves.
};

Choice ChoiceOf(const Push& push) {
  Choice choice{.words = {"--ignore-missing", "--stdin"},
                .named = {push.sent.begin(), push.sent.end()}};
  for (const std::string& id : push.sent) choice.input += id + "\n";
  for (const std::string& id : push.had) choice.input += "^" + id + "\n";
  if (!push.tracked.empty()) choice.words.insert(choice.words.end(), {"--not", push.tracked});
  return choice;
}

Choice ChoiceOf(const Words& given, const Repository& repository) {
  Words words = given.empty() ? AllRefs(repository) : WithoutOutputOptions(given);
  std::set<std::string> named(words.begin(), words.end());
  // With no path after it, this keeps git from taking a branch for a file of the same name.
  if (words.size() == 1 || given.empty()) words.emplace_back("--");
  return {.words = std::move(words), .named = std::move(named)};
}

}  // namespace

std::vector<Revision> ListRevisions(const Arguments& arguments, const Repository& repository,
                                    secrets::Search& search) {
  const auto tick = [&] { search.Tick(); };
  if (arguments.mode == Mode::kStaged)
    return repository.Changes("diff", {"--staged", "--find-renames"}, tick);
  if (arguments.mode == Mode::kUnstaged)
    return repository.Changes("diff", {"--find-renames"}, tick);

  const bool is_push = arguments.mode == Mode::kPush;
  const Choice choice = is_push ? ChoiceOf(ReadPush(repository, arguments.remote))
                                : ChoiceOf(arguments.log_words, repository);
  if (is_push && choice.named.empty()) return {};
  const bool has_first_parents = std::ranges::any_of(arguments.log_words, ShowsWhatMergesBring);
  Words words{"--root", has_first_parents ? "--diff-merges=first-parent" : "-c", "--full-history",
              "--no-show-signature"};
  words.insert(words.end(), choice.words.begin(), choice.words.end());
  std::vector<Revision> commits = repository.Changes("log", words, tick, choice.input);

  std::set<std::string> scanned;
  for (const Revision& revision : commits) {
    if (!revision.commit) Fail(KILN_ERROR_IO, "git printed changes without their commit");
    scanned.insert(revision.commit->hash);
    // Only a scan that reaches the cut can have lost anything to it.
    if (revision.parents.empty() && repository.is_shallow())
      search.tally().gaps[Gap::kShallowHistory] = 1;
  }
  const auto is_wanted = [&](const std::string& id, const std::string& name,
                             const std::string& target) {
    const Words names{id, name, "refs/tags/" + name, "--all", "--tags"};
    return std::ranges::any_of(names,
                               [&](const auto& word) { return choice.named.contains(word); }) ||
           (!is_push && scanned.contains(target));
  };
  std::vector<Revision> revisions = Tags(repository, search.tally(), is_wanted);
  std::ranges::move(commits, std::back_inserter(revisions));
  return revisions;
}

}  // namespace kiln::impl::tools
