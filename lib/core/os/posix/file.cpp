#include <algorithm>
#include <tuple>
#include <utility>

#include "core/os/posix/descriptor.hpp"

namespace kiln::impl {

using posix::Descriptor;
using posix::FailTo;

namespace {

static_assert(sizeof(off_t) == 8);

int FlagsFor(File::Mode mode) {
  if (mode == File::Mode::kRead) return O_RDONLY;
  if (mode == File::Mode::kReadOwn) return O_RDONLY | O_NOFOLLOW;
  if (mode == File::Mode::kUpdate) return O_RDWR;
  return O_RDWR | O_CREAT | (mode == File::Mode::kWrite ? 0 : O_EXCL);
}

struct flock SlotRange(unsigned slot, File::Lock lock) {
  struct flock range{};
  range.l_type = F_UNLCK;
  if (lock == File::Lock::kShared) range.l_type = F_RDLCK;
  if (lock == File::Lock::kExclusive) range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = slot;
  range.l_len = 1;
  return range;
}

}  // namespace

Ownership OwnPrivateFiles() { return {geteuid(), getegid(), Ownership::kPrivate}; }

struct File::Native : Descriptor {
  using Descriptor::Descriptor;

  [[nodiscard]] struct stat Status(const Place& place) const {
    struct stat status{};
    if (fstat(number(), &status) != 0) FailTo("examine", place);
    return status;
  }
};

// O_NONBLOCK keeps a pipe under the file's name from hanging the open.
File::File(Place place, Mode mode)
    : place_(std::move(place)),
      native_(std::make_unique<Native>(place_, FlagsFor(mode) | O_NONBLOCK)) {
  if (!native_->is_open()) FailTo("open", place_);
  const struct stat status = native_->Status(place_);
  if (!S_ISREG(status.st_mode)) native::FailIrregular(place_);
  if (mode == Mode::kReadOwn && posix::WritersOf(status) != Writers::kUs)
    native::FailForeign(place_);
}

File::~File() = default;

uint64_t File::size() const { return static_cast<uint64_t>(native_->Status(place_).st_size); }

size_t File::ReadSome(uint64_t offset, std::span<uint8_t> bytes) const {
  while (true) {
    const ssize_t got = pread(native_->number(), bytes.data(),
                              std::min(bytes.size(), kLongestTransfer), static_cast<off_t>(offset));
    if (got >= 0) return static_cast<size_t>(got);
    if (errno != EINTR) FailTo("read", place_);
  }
}

size_t File::WriteSome(uint64_t offset, std::span<const uint8_t> bytes) {
  while (true) {
    const ssize_t put =
        pwrite(native_->number(), bytes.data(), std::min(bytes.size(), kLongestTransfer),
               static_cast<off_t>(offset));
    if (put >= 0) return static_cast<size_t>(put);
    if (errno != EINTR) FailTo("write", place_);
  }
}

void File::Truncate(uint64_t size) {
  if (ftruncate(native_->number(), static_cast<off_t>(size)) != 0) FailTo("truncate", place_);
}

void File::Sync() {
  if (!native_->Sync()) FailTo("sync", place_);
}

void File::SetOwnership(const Ownership& ownership) {
  // Only root may give a file away, but a user may choose among their groups.
  constexpr auto kSameUser = static_cast<uid_t>(-1);
  if (fchown(native_->number(), ownership.user, ownership.group) != 0) {
    std::ignore = fchown(native_->number(), kSameUser, ownership.group);
  }
  fchmod(native_->number(), static_cast<mode_t>(ownership.mode));
}

bool File::TryLock(unsigned slot, Lock lock) {
#ifdef F_OFD_SETLK
  constexpr int kSetLock = F_OFD_SETLK;  // This kind also excludes other jobs in this process.
#else
  constexpr int kSetLock = F_SETLK;
#endif
  struct flock range = SlotRange(slot, lock);
  if (fcntl(native_->number(), kSetLock, &range) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) FailTo("lock", place_);
  return false;
}

bool File::IsLocked([[maybe_unused]] const Place& place, [[maybe_unused]] unsigned slot) {
#ifdef F_OFD_GETLK
  const Descriptor file(place, O_RDONLY | O_NONBLOCK);
  struct flock range = SlotRange(slot, Lock::kExclusive);
  return fcntl(file.number(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
#else
  return false;  // Closing the file would end this process's own locks on it.
#endif
}

bool File::IsStillAtPath() const { return native_->IsAt(place_); }

std::optional<FileFacts> Examine(const Place& place) {
  const std::optional<struct stat> status = posix::StatusOf(place);
  if (!status && errno == ENOENT) return std::nullopt;
  if (!status) FailTo("examine", place);
  if (!S_ISREG(status->st_mode)) native::FailIrregular(place);
  return FileFacts{.size = static_cast<uint64_t>(status->st_size),
                   .identity = {status->st_dev, status->st_ino},
                   .names = status->st_nlink,
                   .ownership = {status->st_uid, status->st_gid, status->st_mode & 0777U}};
}

}  // namespace kiln::impl
