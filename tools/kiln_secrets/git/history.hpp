#pragma once

#include "kiln_secrets/git/versions.hpp"

namespace kiln::impl::tools {

// Tells which revision brought each finding: the one where no parent's version of the file, under
// its old name if it was renamed, gives that finding too.
class History {
 public:
  History(const Repository& repository, std::vector<Revision> revisions, Versions& versions,
          secrets::Search& search)
      : repository_(repository),
        revisions_(std::move(revisions)),
        versions_(versions),
        search_(search) {}

  // A parent's version is scanned only if a change has findings. After a failure, Report still
  // gives what has been found.
  void Scan();
  void Report(const std::function<void(secrets::Finding)>& report);

 private:
  void Prepare();
  void DropCleanChanges();
  // Calls `visit` for the changes that have findings.
  void ForEachFound(const std::function<void(const Revision&, Change&)>& visit);
  void FindOldNames();
  // Returns the findings that the change brought, under its own path and commit.
  std::vector<secrets::Finding> Brought(const Revision& revision, const Change& change);

  const Repository& repository_;
  std::vector<Revision> revisions_;
  Versions& versions_;
  secrets::Search& search_;
  std::vector<const Versions::Version*> messages_;  // One for each revision, or null.
};

}  // namespace kiln::impl::tools
