
#include <pthread.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <sstream>
#include <vector>

#include "core/os/system.hpp"
#include "core/sizes.hpp"

namespace kiln::impl {
namespace {

uint64_t SoftLimit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  const bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return is_set ? static_cast<uint64_t>(limit.rlim_cur) : kUnlimited;
}

}  // namespace

bool HasAddressLimit() { return SoftLimit(RLIMIT_AS) != kUnlimited; }

uint64_t AddressSpaceLeft() {
  const uint64_t limit = SoftLimit(RLIMIT_AS);
  if (limit == kUnlimited) return kUnlimited;
  uint64_t pages = 0;  // It stays 0 without Linux's /proc.
  std::ifstream("/proc/self/statm") >> pages;
  return limit - std::min(limit, pages * static_cast<uint64_t>(sysconf(_SC_PAGESIZE)));
}

// This uses pthreads, because each std::thread would reserve a heap of 64 MiB that stays.
bool CanStartThreads(uint64_t count) {
  const auto wait_at_gate = [](void* gate) -> void* {
    const std::scoped_lock pass(*static_cast<std::mutex*>(gate));
    return nullptr;
  };
  std::vector<pthread_t> threads;
  threads.reserve(count);
  std::mutex gate;
  {
    const std::scoped_lock closed(gate);
    for (pthread_t thread{};
         threads.size() < count && pthread_create(&thread, nullptr, wait_at_gate, &gate) == 0;) {
      threads.push_back(thread);
    }
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  return threads.size() == count;
}

uint64_t FileSizeLimit() { return SoftLimit(RLIMIT_FSIZE); }

bool MayRunProgramsFrom([[maybe_unused]] const Path& directory) {
#ifdef __linux__
  struct statvfs mount{};
  if (statvfs(directory.c_str(), &mount) == 0) return (mount.f_flag & ST_NOEXEC) == 0;
#endif
  return true;
}

bool HasSystemLinker() {
  std::istringstream folders(Environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((Path(folder) / "ld").c_str(), X_OK) == 0) return true;
  }
  return false;
}

}  // namespace kiln::impl
