#pragma once

#include <memory>
#include <optional>
#include <span>

#include "postdata/format/identity.hpp"
#include "postdata/pool/progress.hpp"
#include "postdata/storage/directory.hpp"
#include "postdata/storage/lock.hpp"

namespace kiln::impl::postdata {

// The only way to change a data directory. It holds the directory open and locked, and before each
// change it checks that the directory, the lock and the metadata are still the ones it began with.
// New files get the metadata's owner and mode, or else the directory's owner.
class Writer {
 public:
  struct Settings {
    uint64_t team = 0;
    bool may_create_link_targets = false;
  };

  // Returns null if the directory does not exist: a job creates it only once its checks have
  // passed.
  static std::unique_ptr<Writer> IfPresent(const Path& path, Settings settings,
                                           const Control& control);
  Writer(const Place& opened, Settings settings, const Control& control);

  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] DirectoryLock& lock() { return lock_; }

  void RequireOurs();
  // Makes the names durable, and fails unless these files are all there and complete.
  void Finish(const Layout& layout, FileRange range);

  // The metadata is replaced atomically, and synced.
  void SaveMetadata(const Metadata& metadata);
  // A key file is never overwritten, and is private to its owner.
  void SaveKey(const KeyFile& key);

  // Syncs the labels. A failed append is cut off again, since after a failed sync the cache may
  // show bytes that the disk lacks.
  void WriteLabels(uint64_t file, uint64_t first, std::span<const Label> labels);
  // Fails unless the file ends where the labels begin.
  void AppendLabels(uint64_t file, uint64_t first, std::span<const Label> labels);
  // Removes what a crash left at the end of a file.
  void CutBadTail(uint64_t file, uint64_t labels);
  // Removes labels. A file with another name, such as a link's target, stays whole: the directory
  // gets a copy of its beginning instead.
  void Shorten(uint64_t file, uint64_t labels, const Listener& listener);
  // If the name is a link, its target stays.
  void Delete(const std::string& name, const Listener& listener);

  // Puts the first `labels` of another directory's file in place of ours.
  void Copy(const Place& from, uint64_t file, uint64_t labels);
  // Renames another directory's file over ours. False if that cannot be done.
  bool TryMove(const Place& from, uint64_t file);

 private:
  // Follows links to where the file's bytes lie.
  [[nodiscard]] Place TargetOf(const std::string& name) const;
  void CopyTo(const Place& from, const Place& target, uint64_t labels);
  void RemoveLeftovers() const;

  Place place_;
  Settings settings_;
  const Control& control_;
  Ownership ownership_;
  DirectoryLock lock_;
  std::optional<Parameters> recorded_;  // What the metadata says, if there is any.
};

}  // namespace kiln::impl::postdata
