#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/os/file.hpp"
#include "postdata/format/metadata.hpp"

namespace kiln::impl::postdata {

// What a directory held when it was looked at. One that does not exist is empty.
struct Directory {
  explicit Directory(const Place& location);

  [[nodiscard]] Place FilePath(uint64_t file) const { return place / FileName(file); }
  [[nodiscard]] uint64_t Bytes(uint64_t file) const;
  // Whole labels, up to as many as belong there.
  [[nodiscard]] uint64_t StoredLabels(const Layout& layout, uint64_t file) const;
  [[nodiscard]] uint64_t StoredLabels(const Layout& layout, FileRange range) const;
  [[nodiscard]] bool IsComplete(const Layout& layout) const;
  // The files that it was made for, unless it has all the others too by now.
  [[nodiscard]] std::optional<FileRange> part() const;

  // Each Require function fails with the reason.
  [[nodiscard]] const Metadata& RequireMetadata() const;
  void RequireReadable() const;
  // For the metadata and the files of the range.
  void RequireLinkTargets(FileRange range) const;
  void RequireSpace(const Layout& layout, FileRange range) const;
  void RequireSpace(const std::map<uint64_t, uint64_t>& bytes_by_file) const;

  [[nodiscard]] std::string DescribeMissing(uint64_t file) const;

  Place place;  // Held open, if it exists.
  std::optional<Metadata> metadata;
  std::map<uint64_t, uint64_t> sizes;          // By file number, through links.
  std::map<uint64_t, std::string> unreadable;  // By file number, with the reason.
  std::map<std::string, Path> broken_links;    // By name, with the missing target.
};

// Empty when nothing is there.
std::optional<Place> OpenIfPresent(const Path& directory);

// The numbers of the data files that have an entry, even a broken link.
std::vector<uint64_t> ListDataFiles(const Place& directory);

std::vector<Label> ReadLabels(const File& file, uint64_t first, uint64_t count);

}  // namespace kiln::impl::postdata
