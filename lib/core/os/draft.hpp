// Files that appear whole, with the right owner, or not at all.
#pragma once

#include <memory>
#include <string_view>

#include "core/os/file.hpp"

namespace kiln::impl {

// A file under a temporary name beside its target. It is removed unless it is published.
class Draft {
 public:
  Draft(Place target, const Ownership& ownership);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { RemoveIfPossible(temporary_); }

  [[nodiscard]] File& file() { return *file_; }

  // Renames the file to its target and makes that name durable, so sync the contents first. A link
  // at the target is replaced.
  void Publish();
  // Publishes only if the target does not exist, and returns whether it did.
  [[nodiscard]] bool PublishAsNew();

 private:
  Place target_;
  Place temporary_;
  std::unique_ptr<File> file_;
};

// Returns the owner and mode of the file at `place`, so that a rewritten file can keep them.
// Returns `otherwise` if there is no file.
Ownership OwnershipOr(const Place& place, const Ownership& otherwise);

// Removes the drafts that crashed processes left behind. A draft's name has a checksum, so no
// user's file passes for one, and a draft in use is locked.
void RemoveAbandonedDrafts(const Place& directory);

// Opens a file for reading and writing. A new file has its owner from the start, so that a crash
// cannot leave a file of root's in a user's directory.
std::unique_ptr<File> OpenOrCreate(const Place& place, const Ownership& ownership);

// After a crash the file has either its old contents or the new ones. The new file is private to
// this user, and a link at `place` is replaced, not followed.
void ReplaceSmallFile(const Place& place, std::string_view contents);

// Fails rather than overwrite anything.
void CreateSmallFile(const Place& place, std::string_view contents, const Ownership& ownership);

}  // namespace kiln::impl
