// Preloaded into kiln-post to spoil one of its writes, syncs, renames, links or truncations:
//   SHIM_IO_AT=K           the K-th such call, from 0
//   SHIM_IO_ERROR=E        fails with this errno; 0 kills the process instead
//   SHIM_IO_TORN=B         a write first gets B bytes (modulo its size) through
//   SHIM_IO_SLOW_MS=T      every write takes this much longer
// It prints "shim: struck" when it does, so that a test knows when K has passed the last call.
#undef _FILE_OFFSET_BITS
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "shims/next.hpp"

namespace {

long Setting(const char* name, long fallback) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::atol(value) : fallback;
}

bool IsVictim() {
  static std::atomic<long> calls = 0;
  return calls++ == Setting("SHIM_IO_AT", -1);
}

int Strike() {
  std::fputs("shim: struck\n", stderr);
  if (Setting("SHIM_IO_ERROR", 0) == 0) std::raise(SIGKILL);
  errno = static_cast<int>(Setting("SHIM_IO_ERROR", 0));
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite64(int descriptor, const void* bytes, size_t size, off64_t offset) {
  usleep(static_cast<useconds_t>(1000 * Setting("SHIM_IO_SLOW_MS", 0)));
  if (!IsVictim()) return NEXT(pwrite64)(descriptor, bytes, size, offset);
  NEXT(pwrite64)(descriptor, bytes, static_cast<size_t>(Setting("SHIM_IO_TORN", 0)) % size, offset);
  return Strike();
}

int fsync(int descriptor) { return IsVictim() ? Strike() : NEXT(fsync)(descriptor); }

int ftruncate64(int descriptor, off64_t size) noexcept {
  return IsVictim() ? Strike() : NEXT(ftruncate64)(descriptor, size);
}

int renameat(int from_directory, const char* from, int to_directory, const char* to) noexcept {
  return IsVictim() ? Strike() : NEXT(renameat)(from_directory, from, to_directory, to);
}

int linkat(int from_directory, const char* from, int to_directory, const char* to,
           int flags) noexcept {
  return IsVictim() ? Strike() : NEXT(linkat)(from_directory, from, to_directory, to, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
