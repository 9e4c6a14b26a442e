// Files. Every failure is a KILN_ERROR_IO that names the file and the system's reason.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "core/os/place.hpp"

namespace kiln::impl {

// POSIX's. On Windows a file inherits its directory's access list instead, unless it is kPrivate.
struct Ownership {
  static constexpr uint32_t kPrivate = 0600;

  uint32_t user;
  uint32_t group;
  uint32_t mode;
};

// For a file that is private to the user who runs this process.
Ownership OwnPrivateFiles();

// An open regular file. On POSIX, all new files are private to their owner.
class File {
 public:
  enum class Mode : uint8_t {
    kRead,
    kReadOwn,        // Refuses a link, and a file that another user could have written.
    kUpdate,         // Reads and writes.
    kWrite,          // Also creates the file, if need be.
    kCreate,         // The file must be new.
    kCreatePrivate,  // And on Windows too, only its owner has access.
  };
  enum class Lock : uint8_t { kNone, kShared, kExclusive };

  File(Place place, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] uint64_t size() const;
  void Read(uint64_t offset, std::span<uint8_t> bytes) const;
  void Write(uint64_t offset, std::span<const uint8_t> bytes);
  void Truncate(uint64_t size);
  void Sync();
  // As far as our rights and the file system allow.
  void SetOwnership(const Ownership& ownership);

  // Advisory locks on numbered slots. They hold across machines, and end with the process.
  // A shared lock must be released before it can be had exclusively.
  bool TryLock(unsigned slot, Lock lock);
  // Whether anyone holds the slot. False where the system cannot tell without disturbing them.
  static bool IsLocked(const Place& place, unsigned slot);
  // False once the path has been removed or replaced.
  [[nodiscard]] bool IsStillAtPath() const;

 private:
  struct Native;
  static constexpr size_t kLongestTransfer = size_t{1} << 30;  // macOS refuses 2 GiB.

  // One system call each, which may move fewer bytes than asked.
  [[nodiscard]] size_t ReadSome(uint64_t offset, std::span<uint8_t> bytes) const;
  size_t WriteSome(uint64_t offset, std::span<const uint8_t> bytes);

  Place place_;
  std::unique_ptr<Native> native_;
};

struct FileFacts {
  uint64_t size;
  std::pair<uint64_t, uint64_t> identity;  // Equal for two names of one file.
  uint64_t names;                          // Its hard links.
  Ownership ownership;
};

// Follows links. Empty when nothing is there.
std::optional<FileFacts> Examine(const Place& place);
std::optional<uint64_t> FileSize(const Place& place);

// For a new file: private, and the directory's owner's, so that root does not lock that user out.
// A directory for everyone, such as /tmp, leaves it ours.
Ownership OwnershipWithin(const Place& directory);

// What a symbolic link holds. Empty for anything else.
std::optional<Path> ReadLink(const Place& place);
inline bool IsLink(const Place& place) { return ReadLink(place).has_value(); }

// Where a chain of links ends, whether or not anything is there. Any other path is its own target.
Place LinkTarget(Place place);

// Empty when nothing is there. Refuses more than `limit` bytes without reading them.
std::optional<std::string> ReadSmallFile(const Place& place, uint64_t limit,
                                         File::Mode mode = File::Mode::kRead);

// Replaces any file at `to`. Follow it with SyncDirectory.
[[nodiscard]] std::error_code RenameOver(const Place& from, const Place& to);

// Of a link, it removes the link. A file that is not there is no failure.
void Remove(const Place& place);
void RemoveIfPossible(const Place& place) noexcept;

// A new directory belongs to its parent's owner, as in OwnershipWithin. The innermost is private.
void CreateDirectories(const Path& path);

// Private, and ours whoever owns its parent. One that is there already is no failure.
void CreateOwnDirectory(const Place& place);

// Who can add names to a directory, root aside. On Windows the answer is always kUs, and it is
// File::Mode::kReadOwn that tells other users' files from ours.
enum class Writers : uint8_t { kUs, kAnotherUser, kMany };
Writers WritersOf(const Place& directory);
// Whether it is a link that is neither ours nor root's. On Windows the answer is always no.
bool IsAnotherUsersLink(const Place& place);

// In any order.
std::vector<Path> ListNames(const Place& directory);

// Whole paths. Empty when the directory cannot be read.
std::vector<Path> SortedEntries(const Path& directory);

// Creates the directory if need be, and tries writing in it.
bool IsWritableDirectory(const Path& path);

// Makes the directory's entries durable.
void SyncDirectory(const Place& directory);

// On the file system that holds `path`, or would hold it.
uint64_t FreeSpace(const Path& path);

// Equal for paths on one file system.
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

}  // namespace kiln::impl
