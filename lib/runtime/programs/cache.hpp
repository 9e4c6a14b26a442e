#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "core/log.hpp"
#include "core/os/file.hpp"
#include "runtime/devices/provider.hpp"

namespace kiln::impl {

// KILN_CACHE_DIR, or else a folder in the user's cache. It is empty if there is neither.
Path DefaultCacheDirectory();

// Compiled programs, compiled rules and tuning results, on disk. It is only ever an
// optimisation: a corrupt entry is a miss, and a failed write is a line in the log.
//
// An entry may be machine code, so it counts only if no other user could have written it. In a
// directory that others may write to, each user has a private folder.
class Cache {
 public:
  using Key = std::initializer_list<std::string_view>;

  // An empty directory turns the cache off.
  Cache(Path directory, const Logger& log) : directory_(std::move(directory)), log_(log) {}
  // This cache's entries hold only for one device and driver.
  Cache(Path directory, const Provider& provider, const Logger& log);

  [[nodiscard]] std::optional<std::string> Load(std::string_view kind, Key key) const;
  void Store(std::string_view kind, Key key, std::string_view value) const;
  // Removes all but the newest entries of this kind.
  void KeepNewest(std::string_view kind, size_t count) const;

  // The folder that holds this user's entries. Empty if there is none that can be trusted.
  [[nodiscard]] std::optional<Place> Open() const;
  // The same folder, which is created if it is missing.
  [[nodiscard]] std::optional<Place> OpenForWriting() const;

  // The cache's directory, as the user named it.
  [[nodiscard]] const Path& directory() const { return directory_; }
  // A file name that depends only on the device, the driver, the kind and the key.
  [[nodiscard]] std::string EntryName(std::string_view kind, Key key) const;

 private:
  [[nodiscard]] std::optional<Place> OpenFolder(bool creates) const;

  Path directory_;
  std::string device_;
  const Logger& log_;
};

}  // namespace kiln::impl
