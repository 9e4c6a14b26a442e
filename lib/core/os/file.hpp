// Files. Every failure is a KILN_ERROR_IO that names the file and the system's reason.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace kiln {

using Path = std::filesystem::path;

// Text is UTF-8. On Windows, Path's own conversions of char would take it for something else.
// Elsewhere these two keep any bytes as they are.
Path ToPath(std::string_view text);
std::string ToText(const Path& path);
std::string QuotePath(const Path& path);

// An open regular file. New files are private to their owner.
class File {
 public:
  enum class Mode : uint8_t { kRead, kWrite };  // kWrite reads too, and creates the file.
  enum class Lock : uint8_t { kNone, kShared, kExclusive };

  File(Path path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] uint64_t size() const;
  void Read(uint64_t offset, std::span<uint8_t> bytes) const;
  void Write(uint64_t offset, std::span<const uint8_t> bytes);
  void Truncate(uint64_t size);
  void Sync();

  // Advisory locks on numbered slots. They hold across machines, and end with the process.
  // A shared lock must be released before it can be had exclusively.
  bool TryLock(unsigned slot, Lock lock);
  // False once the path has been removed or replaced.
  [[nodiscard]] bool IsStillAtPath() const;

 private:
  struct Native;
  static constexpr size_t kLongestTransfer = size_t{1} << 30;  // macOS refuses 2 GiB.

  // Each returns how many bytes it moved.
  [[nodiscard]] size_t ReadSome(uint64_t offset, std::span<uint8_t> bytes) const;
  size_t WriteSome(uint64_t offset, std::span<const uint8_t> bytes);

  Path path_;
  std::unique_ptr<Native> native_;
};

struct FileFacts {
  uint64_t size;
  std::pair<uint64_t, uint64_t> identity;  // Equal for two names of one file.
};

// These two follow links, and are empty when nothing is there.
std::optional<FileFacts> Examine(const Path& path);
std::optional<uint64_t> FileSize(const Path& path);

// What a symbolic link holds. Empty for anything else.
std::optional<Path> ReadLink(const Path& path);
inline bool IsLink(const Path& path) { return ReadLink(path).has_value(); }

// Where a chain of links ends, whether or not anything is there. Any other path is its own target.
Path LinkTarget(Path path);

// Empty when nothing is there. Refuses more than `limit` bytes without reading them.
std::optional<std::string> ReadSmallFile(const Path& path, uint64_t limit);

// After a crash the file has its old contents or the new ones. A link is written through.
// Concurrent writers need different `suffix`es for their temporary files.
void ReplaceSmallFile(const Path& path, std::string_view contents,
                      std::string_view suffix = ".tmp");

// As ReplaceSmallFile, but fails rather than overwrite anything.
void CreateSmallFile(const Path& path, std::string_view contents);

// Replaces any file at `to`. Follow it with SyncDirectory.
[[nodiscard]] std::error_code RenameOver(const Path& from, const Path& to);

// The last component is private to its owner, if it is new.
void CreateDirectories(const Path& path);

// Empty when the directory cannot be read.
std::vector<Path> SortedEntries(const Path& directory);

// Creates the directory if need be, and tries writing in it.
bool IsWritableDirectory(const Path& path);

// Makes the directory's entries durable.
void SyncDirectory(const Path& path);

// On the file system that holds `path`, or would hold it.
uint64_t FreeSpace(const Path& path);

// The same for paths on one file system.
uint64_t FileSystemId(const Path& path);

// A new directory, removed with its contents at the end.
class ScratchDirectory {
 public:
  // By default, in the system's place for temporary files.
  explicit ScratchDirectory(const Path& parent = {});
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

inline std::span<const uint8_t> AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

}  // namespace kiln
