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

// A file's POSIX owner and mode. On Windows a file inherits its directory's access list instead,
// unless the mode is kPrivate.
struct Ownership {
  static constexpr uint32_t kPrivate = 0600;

  uint32_t user;
  uint32_t group;
  uint32_t mode;
};

// Returns the ownership of a file that is private to the user who runs this process.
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
    kCreatePrivate,  // Like kCreate, but the file is private on Windows too.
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
  // Sets as much of the ownership as this user's rights and the file system allow.
  void SetOwnership(const Ownership& ownership);

  // Takes or releases an advisory lock on a numbered slot. Locks hold across machines, and end with
  // the process. A shared lock must be released before it can be had exclusively.
  bool TryLock(unsigned slot, Lock lock);
  // Returns whether anyone holds the slot, or false if the system cannot tell without ending a
  // lock.
  static bool IsLocked(const Place& place, unsigned slot);
  // Returns false once the path has been removed or replaced.
  [[nodiscard]] bool IsStillAtPath() const;

 private:
  struct Native;
  static constexpr size_t kLongestTransfer = size_t{1} << 30;  // macOS refuses 2 GiB.

  // Each of these makes one system call, which may move fewer bytes than asked.
  [[nodiscard]] size_t ReadSome(uint64_t offset, std::span<uint8_t> bytes) const;
  size_t WriteSome(uint64_t offset, std::span<const uint8_t> bytes);

  Place place_;
  std::unique_ptr<Native> native_;
};

struct FileFacts {
  uint64_t size;
  std::pair<uint64_t, uint64_t> identity;  // Two names of one file have the same identity.
  uint64_t names;                          // This counts its hard links.
  Ownership ownership;
};

// These follow links, and return nothing if there is no file.
std::optional<FileFacts> Examine(const Place& place);
std::optional<uint64_t> FileSize(const Place& place);

// Returns the ownership for a new file in `directory`. The file is private and goes to the
// directory's owner, so that root does not lock that user out. In a directory for everyone, such as
// /tmp, it stays this user's.
Ownership OwnershipWithin(const Place& directory);

// Returns the target of a symbolic link, and nothing for any other kind of file.
std::optional<Path> ReadLink(const Place& place);
inline bool IsLink(const Place& place) { return ReadLink(place).has_value(); }

// Follows a chain of links to its end, whether or not a file is there.
Place LinkTarget(Place place);

// Returns nothing if there is no file. A file of more than `limit` bytes is refused unread.
std::optional<std::string> ReadSmallFile(const Place& place, uint64_t limit,
                                         File::Mode mode = File::Mode::kRead);

// Replaces any file at `to`. Follow it with SyncDirectory.
[[nodiscard]] std::error_code RenameOver(const Place& from, const Place& to);

// These remove a link, not its target. A missing file is no failure.
void Remove(const Place& place);
void RemoveIfPossible(const Place& place) noexcept;

// A new directory belongs to its parent's owner, as in OwnershipWithin. The innermost is private.
void CreateDirectories(const Path& path);

// Creates a directory that is private to this user, whoever owns its parent. An existing directory
// is no failure.
void CreateOwnDirectory(const Place& place);

// Tells who, besides root, can add names to a directory. On Windows the answer is always kUs, and
// File::Mode::kReadOwn refuses other users' files instead.
enum class Writers : uint8_t { kUs, kAnotherUser, kMany };
Writers WritersOf(const Place& directory);
// Returns whether `place` is a link that neither this user nor root owns. Windows always says no.
bool IsAnotherUsersLink(const Place& place);

// The names come in no particular order.
std::vector<Path> ListNames(const Place& directory);

// Returns whole paths, or none if the directory cannot be read.
std::vector<Path> SortedEntries(const Path& directory);

// Creates the directory if need be, and tries writing in it.
bool IsWritableDirectory(const Path& path);

// Makes the directory's entries durable.
void SyncDirectory(const Place& directory);

// Returns the free bytes of the file system that holds `path`, or would hold it.
uint64_t FreeSpace(const Path& path);

// Paths on one file system have the same id.
uint64_t FileSystemId(const Path& path);

inline std::span<const uint8_t> AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

}  // namespace kiln::impl
