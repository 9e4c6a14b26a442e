#pragma once

#include <deque>
#include <unordered_map>

#include "kiln_secrets/git/repository.hpp"
#include "secrets/filter/allowlists.hpp"
#include "secrets/read/folders.hpp"

namespace kiln::impl::tools {

// The findings of blobs. A blob is scanned once for all of the paths and commits that the config
// treats alike.
class Versions {
 public:
  struct Version {
    secrets::Origin origin;  // The findings' paths start with this one's.
    std::string blob{};
    bool is_archive = false;
    std::vector<secrets::Finding> findings{};
  };

  Versions(const Repository& repository, const secrets::OwnFiles& own, secrets::Search& search,
           secrets::Opener& opener)
      : repository_(repository), own_(own), search_(search), opener_(opener) {}

  // Returns null for a file that is not to be scanned. A version that is new has no findings until
  // ScanNew. With no blob, the side is in the work tree.
  const Version* Of(const Side& side, const std::shared_ptr<const secrets::Commit>& commit);
  const Version& OfMessage(const std::shared_ptr<const secrets::Commit>& commit);
  // Returns false if there was no new version.
  bool ScanNew();

  // The search must pass its findings to this.
  void Keep(secrets::Finding finding) {
    all_[finding.origin->index].findings.push_back(std::move(finding));
  }

 private:
  // Returns a code for what the config does with a file, or nothing if it is skipped.
  const std::optional<std::string>& TreatmentOf(const secrets::Origin& origin);
  Version& Add(secrets::Origin origin);
  Version* Find(const std::string& key, const Side& side, const secrets::Origin& origin);
  void ScanBlob(Version& version, Fields& fields);

  const Repository& repository_;
  const secrets::OwnFiles& own_;
  secrets::Search& search_;
  secrets::Opener& opener_;
  std::set<std::string> named_commits_ = CommitsNamedIn(search_.config());
  std::deque<Version> all_;
  std::unordered_map<std::string, Version*> by_key_;
  std::unordered_map<std::string, std::optional<std::string>> treatments_;
  std::vector<Version*> new_;
};

}  // namespace kiln::impl::tools
