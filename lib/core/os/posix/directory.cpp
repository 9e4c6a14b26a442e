// Directories, and the names in them.
#include <dirent.h>

#include <array>
#include <climits>
#include <cstdio>

#include "core/os/posix/descriptor.hpp"

namespace kiln::impl {

using posix::AnchorOf;
using posix::Descriptor;
using posix::FailTo;
using posix::LastError;
using posix::StatusOf;

struct Place::Anchor {
  Anchor(const Place& place, Links links)
      : absolute(native::Absolute(place.path())),
        descriptor(place, O_RDONLY | O_DIRECTORY | (links == Links::kRefuse ? O_NOFOLLOW : 0)) {}

  Path absolute;  // The program may change its working directory.
  Descriptor descriptor;
};

namespace {

int RenameAt(const Place& from, const Place& to) {
  return renameat(AnchorOf(from), from.from_anchor().c_str(), AnchorOf(to),
                  to.from_anchor().c_str());
}

int UnlinkAt(const Place& place) {
  return unlinkat(AnchorOf(place), place.from_anchor().c_str(), 0);
}

int RenameWithoutReplacing(const Place& from, const Place& to) {
  const Path new_name = to.from_anchor();
  if (linkat(AnchorOf(from), from.from_anchor().c_str(), AnchorOf(to), new_name.c_str(), 0) == 0) {
    return UnlinkAt(from);
  }
  if (errno != EPERM && errno != ENOTSUP) return -1;
  // FAT and exFAT have no hard links.
  if (!StatusOf(to, AT_SYMLINK_NOFOLLOW)) return RenameAt(from, to);
  errno = EEXIST;
  return -1;
}

}  // namespace

int posix::AnchorOf(const Place& place) {
  return place.anchor() != nullptr ? place.anchor()->descriptor.number() : AT_FDCWD;
}

Path ToPath(std::string_view text) { return text; }

std::string ToText(const Path& path) { return path.native(); }

std::optional<Place> Place::OpenAsDirectory(Links links) const {
  auto anchor = std::make_shared<const Anchor>(*this, links);
  if (anchor->descriptor.is_open()) return Place(std::move(anchor), path_, {});
  if (errno == ENOENT) return std::nullopt;
  FailTo("open the directory", *this);
}

bool Place::IsStillAtPath() const { return anchor_->descriptor.IsAt(anchor_->absolute); }

std::vector<Path> ListNames(const Place& directory) {
  Descriptor descriptor(directory, O_RDONLY | O_DIRECTORY);
  if (!descriptor.is_open()) FailTo("list", directory);
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(fdopendir(descriptor.number()), closedir);
  if (!stream) FailTo("list", directory);
  descriptor.Release();
  std::vector<Path> names;
  while (true) {
    errno = 0;
    const dirent* const entry = readdir(stream.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) FailTo("list", directory);
  return names;
}

std::optional<Path> ReadLink(const Place& place) {
  std::array<char, PATH_MAX> target{};
  const ssize_t length =
      readlinkat(AnchorOf(place), place.from_anchor().c_str(), target.data(), target.size());
  // A path that cannot be examined fails again when it is opened.
  if (length < 0) return std::nullopt;
  return std::string(target.data(), static_cast<size_t>(length));
}

Ownership OwnershipWithin(const Place& directory) {
  const std::optional<struct stat> status = StatusOf(directory);
  if (!status || ((status->st_mode & S_ISVTX) != 0 && status->st_uid == 0))
    return OwnPrivateFiles();
  return {status->st_uid, status->st_gid, Ownership::kPrivate};
}

void CreateOwnDirectory(const Place& place) {
  if (mkdirat(AnchorOf(place), place.from_anchor().c_str(), 0700) != 0 && errno != EEXIST) {
    FailTo("create the directory", place);
  }
}

Writers WritersOf(const Place& directory) {
  const std::optional<struct stat> status = StatusOf(directory);
  if (!status) FailTo("examine", directory);
  return posix::WritersOf(*status);
}

bool IsAnotherUsersLink(const Place& place) {
  const std::optional<struct stat> status = StatusOf(place, AT_SYMLINK_NOFOLLOW);
  return status && S_ISLNK(status->st_mode) && status->st_uid != geteuid() && status->st_uid != 0;
}

void SyncDirectory(const Place& directory) {
  const Descriptor descriptor(directory, O_RDONLY | O_DIRECTORY);
  if (!descriptor.is_open()) FailTo("open", directory);
  // EINVAL means that this file system cannot sync a directory.
  if (!descriptor.Sync() && errno != EINVAL) FailTo("sync", directory);
}

std::error_code native::Rename(const Place& from, const Place& to, Existing existing) {
  const int result =
      existing == Existing::kReplace ? RenameAt(from, to) : RenameWithoutReplacing(from, to);
  return result == 0 ? std::error_code() : LastError();
}

std::error_code native::Unlink(const Place& place) {
  return UnlinkAt(place) == 0 ? std::error_code() : LastError();
}

bool native::IsRootActingFor(const Ownership& ownership) {
  return geteuid() == 0 && ownership.user != 0;
}

void native::MakePrivate(const Path& directory) { chmod(directory.c_str(), 0700); }

void native::GiveToParentsOwner(const Path& directory) {
  const Ownership ownership = OwnershipWithin(directory.parent_path());
  if (!IsRootActingFor(ownership) || directory.filename() == "..") return;
  const Descriptor descriptor(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  std::ignore = fchown(descriptor.number(), ownership.user, ownership.group);
}

Path native::Absolute(const Path& path) { return std::filesystem::absolute(path); }

uint64_t native::FreeSpace(const Path& path) { return std::filesystem::space(path).available; }

uint64_t native::FileSystemId(const Path& path) {
  const std::optional<struct stat> status = StatusOf(path);
  if (!status) posix::FailTo("examine", path);
  return static_cast<uint64_t>(status->st_dev);
}

}  // namespace kiln::impl
