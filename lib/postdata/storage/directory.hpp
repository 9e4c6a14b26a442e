#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/os/file.hpp"
#include "postdata/format/metadata.hpp"

namespace kiln::impl::postdata {

// What a directory held when it was looked at. One that does not exist is empty.
struct Directory {
  Directory() = default;
  explicit Directory(const Place& location);

  [[nodiscard]] Place FilePath(uint64_t file) const { return place / FileName(file); }
  [[nodiscard]] uint64_t Bytes(uint64_t file) const;
  // These count whole labels, and no more than belong in a file.
  [[nodiscard]] uint64_t StoredLabels(const Layout& layout, uint64_t file) const;
  [[nodiscard]] uint64_t StoredLabels(const Layout& layout, FileRange range) const;
  [[nodiscard]] bool IsComplete(const Layout& layout) const;
  // Returns the files that the directory was made for, unless it has all the others too by now.
  [[nodiscard]] std::optional<FileRange> part() const;

  // Each Require function fails with the reason.
  [[nodiscard]] const Metadata& RequireMetadata() const;
  void RequireReadable() const;
  void RequireSpace(const Layout& layout, FileRange range) const;
  void RequireSpace(const std::map<uint64_t, uint64_t>& bytes_by_file) const;

  Place place = Path();  // It is held open, if it exists.
  std::optional<Metadata> metadata;
  std::map<uint64_t, uint64_t> sizes;          // By file number, through links.
  std::map<uint64_t, std::string> unreadable;  // By file number, with the reason.
  std::map<std::string, Path> broken_links;    // By name, with the missing target.
};

// Whether the file is a link's target or has a second hard link, and so may be other data too.
bool HasOtherName(const Place& file);

// A link to nothing is most often a link to a drive that is not mounted. Writing through it would
// fill the disk beneath the mount point, with files that vanish when the drive returns.
std::string DescribeBrokenLink(const Path& target);
// Fails if a file that is to be written is such a link.
void RequireLinkTarget(const Place& file);

// Returns nothing if the directory is absent, but fails if it or one above it is a link to nothing.
std::optional<Place> OpenIfPresent(const Path& directory);

// The numbers of the data files that have an entry, even a broken link.
std::vector<uint64_t> ListDataFiles(const Place& directory);

std::vector<Label> ReadLabels(const File& file, uint64_t first, uint64_t count);

}  // namespace kiln::impl::postdata
