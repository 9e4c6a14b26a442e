#include "kiln_secrets/git/history.hpp"

#include <algorithm>

#include "secrets/filter/allowlists.hpp"

namespace kiln::impl::tools {
namespace {

using secrets::Finding;
using secrets::Gap;
using Version = Versions::Version;

// Returns the part of the path that is within an archive.
std::string_view InnerPath(const Finding& finding, const Version& version) {
  return std::string_view(finding.origin->path).substr(version.origin.path.size());
}

// What makes findings in two versions of a file the same. A file that is found by its path is a
// new secret whenever it changes.
using Identity = std::tuple<const secrets::Rule*, std::string_view, std::string>;

Identity IdentityOf(const Finding& finding, const Version& version) {
  return {finding.rule, InnerPath(finding, version),
          finding.is_of_path() ? version.blob : finding.credential()};
}

// Each of the parents' findings accounts for one, so a further copy of a secret is new. The copies
// whose lines have not changed are taken for the old ones.
std::vector<const Finding*> Unmatched(const Version& now,
                                      const std::vector<const Version*>& before) {
  using Copies = std::multiset<std::pair<Identity, uint64_t>>;
  Copies old;
  for (const Version* const version : before) {
    Copies own, united;
    for (const Finding& finding : version->findings)
      own.emplace(IdentityOf(finding, *version), finding.surroundings);
    // A line that both parents of a merge have is one line.
    std::ranges::set_union(old, own, std::inserter(united, united.end()));
    old = std::move(united);
  }
  std::vector<const Finding*> changed;
  for (const Finding& finding : now.findings) {
    if (old.extract({IdentityOf(finding, now), finding.surroundings}).empty())
      changed.push_back(&finding);
  }
  std::vector<const Finding*> unmatched;
  for (const Finding* const finding : changed) {
    const Identity identity = IdentityOf(*finding, now);
    const auto same = old.lower_bound({identity, 0});
    if (same != old.end() && same->first == identity) {
      old.erase(same);
    } else {
      unmatched.push_back(finding);
    }
  }
  return unmatched;
}

// Gives a finding another origin. Neighbours from one file share theirs.
void AddFrom(secrets::Origin origin, Finding finding, std::vector<Finding>& findings) {
  const bool is_same = !findings.empty() && findings.back().origin->path == origin.path;
  finding.origin =
      is_same ? findings.back().origin : std::make_shared<const secrets::Origin>(std::move(origin));
  findings.push_back(std::move(finding));
}

std::vector<Finding> InMessage(const Revision& revision, const Version& message) {
  const std::string label =
      revision.tag.empty() ? "(commit message)" : "(tag " + revision.tag + ")";
  std::vector<Finding> findings;
  for (const Finding& finding : message.findings)
    AddFrom({.path = label, .commit = revision.commit, .is_message = true}, finding, findings);
  return findings;
}

}  // namespace

// Adds the messages to the search, and drops the changes that have nothing to scan.
void History::Prepare() {
  std::map<Gap, std::set<std::string>> left_out;
  for (Revision& revision : revisions_) {
    const bool is_allowed = AnyAllows(search_.config().allowlists, {.commit = revision.commit});
    if (is_allowed) {
      left_out[Gap::kAllowedCommit].insert(revision.commit->hash);
      revision.changes.clear();
    }
    messages_.push_back(revision.commit && !is_allowed ? &versions_.OfMessage(revision.commit)
                                                       : nullptr);
    std::erase_if(revision.changes, [&](const Change& change) {
      std::optional<Gap> gap;
      if (change.kind == Change::Kind::kSubmodule) gap = Gap::kSubmodule;
      if (change.kind == Change::Kind::kUnmerged) gap = Gap::kUnmergedFile;
      // A link's blob is the name of its target, which is scanned as any text is.
      if (change.kind == Change::Kind::kLink && change.now.blob.empty()) gap = Gap::kLink;
      if (gap) left_out[*gap].insert(change.now.path);
      return gap.has_value();
    });
  }
  for (const auto& [gap, names] : left_out) search_.tally().gaps[gap] += names.size();
}

void History::ForEachFound(const std::function<void(const Revision&, Change&)>& visit) {
  for (Revision& revision : revisions_) {
    for (Change& change : revision.changes) {
      const Version* const version = versions_.Of(change.now, revision.commit);
      if (version != nullptr && !version->findings.empty()) visit(revision, change);
    }
  }
}

// Looking for renames in every commit would take git longer than all the rest.
void History::FindOldNames() {
  std::map<std::string, std::vector<Side*>> questions;  // Each key is a commit and a parent.
  ForEachFound([&](const Revision& revision, Change& change) {
    if (!revision.has_deletions && revision.parents.size() < 2) return;
    for (size_t i = 0; i < std::min(change.before.size(), revision.parents.size()); ++i) {
      if (!change.before[i].blob.empty()) continue;
      questions[revision.commit->hash + " " + revision.parents[i]].push_back(&change.before[i]);
    }
  });
  if (questions.empty()) return;
  std::string input;
  for (const auto& [pair, sides] : questions) input += pair + "\n";
  const Words more{"--stdin", "-r", "--always", "--find-renames"};
  const std::vector<Revision> answers =
      repository_.Changes("diff-tree", more, [&] { search_.Tick(); }, input);

  auto answer = answers.begin();
  for (auto question = questions.begin(); question != questions.end() && answer != answers.end();
       ++question, ++answer) {
    std::map<std::string_view, const Side*> old_sides;
    for (const Change& change : answer->changes) old_sides[change.now.path] = &change.before.at(0);
    for (Side* const side : question->second) {
      if (const auto old = old_sides.find(side->path); old != old_sides.end()) *side = *old->second;
    }
  }
}

void History::DropCleanChanges() {
  std::vector<const Version*> versions;
  for (const Revision& revision : revisions_) {
    for (const Change& change : revision.changes)
      versions.push_back(versions_.Of(change.now, revision.commit));
  }
  versions_.ScanNew();
  auto version = versions.begin();
  for (Revision& revision : revisions_) {
    std::vector<Change> kept;
    for (Change& change : revision.changes) {
      const Version* const now = *version++;
      if (now != nullptr && (now->is_archive || !now->findings.empty()))
        kept.push_back(std::move(change));
    }
    revision.changes = std::move(kept);
  }
}

void History::Scan() {
  Prepare();
  DropCleanChanges();
  // A blob that has turned out to be an archive is now scanned under its other names.
  ForEachFound([](const Revision& /*revision*/, Change& /*change*/) {});
  versions_.ScanNew();
  FindOldNames();
  do {
    ForEachFound([&](const Revision& /*revision*/, Change& change) {
      for (const Side& side : change.before) {
        if (!side.blob.empty()) versions_.Of(side, nullptr);
      }
    });
  } while (versions_.ScanNew());
}

std::vector<Finding> History::Brought(const Revision& revision, const Change& change) {
  const Version* const now = versions_.Of(change.now, revision.commit);
  if (now == nullptr || now->findings.empty()) return {};
  std::vector<const Version*> before;
  for (const Side& side : change.before) {
    const Version* const version = side.blob.empty() ? nullptr : versions_.Of(side, nullptr);
    if (version != nullptr) before.push_back(version);
  }
  std::vector<Finding> brought;
  for (const Finding* const finding : Unmatched(*now, before)) {
    const std::string path = change.now.path + std::string(InnerPath(*finding, *now));
    AddFrom({.path = path, .commit = revision.commit}, *finding, brought);
  }
  return brought;
}

void History::Report(const std::function<void(Finding)>& report) {
  for (size_t i = 0; i < messages_.size(); ++i) {
    const Revision& revision = revisions_[i];
    if (messages_[i] != nullptr) std::ranges::for_each(InMessage(revision, *messages_[i]), report);
    for (const Change& change : revision.changes)
      std::ranges::for_each(Brought(revision, change), report);
  }
}

}  // namespace kiln::impl::tools
