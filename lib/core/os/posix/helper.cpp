#include "core/os/helper.hpp"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "core/os/posix/spawn.hpp"

namespace kiln {
namespace {

HelperExit ExitOf(int wait_status) {
  if (WIFEXITED(wait_status)) {
    constexpr int kCouldNotLoad = 127;
    if (WEXITSTATUS(wait_status) == kCouldNotLoad) return {HelperExit::Kind::kUnknown};
    return {HelperExit::Kind::kExited, WEXITSTATUS(wait_status)};
  }
  for (const int sent_by_others : {SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGALRM, SIGTERM}) {
    if (WTERMSIG(wait_status) == sent_by_others) return {HelperExit::Kind::kUnknown};
  }
  return {HelperExit::Kind::kCrashed};
}

}  // namespace

Path HelperPath(const std::string& name) {
  Dl_info module{};
  if (dladdr(reinterpret_cast<void*>(&HelperPath), &module) == 0) return {};
  std::error_code error;
  const Path file = std::filesystem::canonical(module.dli_fname, error);
  return error ? Path() : file.parent_path() / name;
}

HelperExit RunHelper(const Path& program, const std::vector<std::string>& arguments,
                     unsigned seconds) {
  posix::Spawner spawner;
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) spawner.Discard(stream);
  const pid_t child = spawner.Start(program, arguments);
  if (child == 0) return {HelperExit::Kind::kUnknown};
  int status = 0;
  // Naps are counted, because a clock would also count the time that both spent suspended.
  constexpr unsigned kNapMilliseconds = 5;
  for (unsigned waited = 0; waited < 1000 * seconds; waited += kNapMilliseconds) {
    const pid_t ended = waitpid(child, &status, WNOHANG);
    if (ended == child) return ExitOf(status);
    if (ended < 0) return {HelperExit::Kind::kUnknown};
    std::this_thread::sleep_for(std::chrono::milliseconds(kNapMilliseconds));
  }
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  return {HelperExit::Kind::kTimedOut};
}

void BecomeHelper(unsigned seconds) {
  alarm(seconds);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
}

}  // namespace kiln
