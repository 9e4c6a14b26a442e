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

  // Makes the new name durable, so sync the contents first. A link at the target is replaced.
  void Publish();
  // As Publish, but false if the target exists.
  [[nodiscard]] bool PublishAsNew();

 private:
  Place target_;
  Place temporary_;
  std::unique_ptr<File> file_;
};

// A rewritten file keeps its owner and mode. This gives those of the file at `place`, if there is
// one.
Ownership OwnershipOr(const Place& place, const Ownership& otherwise);

// Those that crashed processes left behind. A draft's name has a checksum, so no user's file passes
// for one, and its writer holds a lock.
void RemoveAbandonedDrafts(const Place& directory);

// For reading and writing. A new file has its owner from the start, so that a crash cannot leave
// one of root's in a user's directory.
std::unique_ptr<File> OpenOrCreate(const Place& place, const Ownership& ownership);

// After a crash the file has its old contents or the new ones. It is ours and private,
// whatever was there: a link is replaced, and not followed.
void ReplaceSmallFile(const Place& place, std::string_view contents);

// Fails rather than overwrite anything.
void CreateSmallFile(const Place& place, std::string_view contents, const Ownership& ownership);

}  // namespace kiln::impl
