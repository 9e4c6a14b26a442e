// File descriptors. Only this folder includes this header.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>

#include "core/os/native.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::posix {

inline std::error_code LastError() { return {errno, std::generic_category()}; }

[[noreturn]] inline void FailTo(const char* action, const Place& place) {
  native::FailTo(action, place, LastError());
}

inline Writers WritersOf(const struct stat& status) {
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return Writers::kMany;
  return status.st_uid == geteuid() || status.st_uid == 0 ? Writers::kUs : Writers::kAnotherUser;
}

// Returns the directory descriptor that calls such as openat take.
int AnchorOf(const Place& place);

// Returns nothing on failure, and errno then says why.
inline std::optional<struct stat> StatusOf(const Place& place, int flags = 0) {
  const Path path = place.from_anchor();
  struct stat status{};
  if (fstatat(AnchorOf(place), path.c_str(), &status, flags) != 0) return std::nullopt;
  return status;
}

class Descriptor {
 public:
  // After a failure the descriptor is not open, and errno says why.
  Descriptor(const Place& place, int flags) {
    ReserveStandardStreams();
    number_ = openat(AnchorOf(place), place.from_anchor().c_str(), flags | O_CLOEXEC,
                     Ownership::kPrivate);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  void Release() { number_ = -1; }

  // Returns whether `place` leads to the file that is open here.
  [[nodiscard]] bool IsAt(const Place& place) const {
    struct stat opened{};
    const std::optional<struct stat> named = StatusOf(place);
    return named && fstat(number_, &opened) == 0 && opened.st_dev == named->st_dev &&
           opened.st_ino == named->st_ino;
  }

  // On macOS, fsync leaves the data in the drive's cache. Network file systems refuse F_FULLFSYNC.
  [[nodiscard]] bool Sync() const {
#ifdef F_FULLFSYNC
    if (fcntl(number_, F_FULLFSYNC) == 0) return true;
#endif
    return fsync(number_) == 0;
  }

 private:
  int number_;
};

}  // namespace kiln::impl::posix
