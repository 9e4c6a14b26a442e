#include "core/os/helper.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#ifndef __linux__
extern char** environ;
#endif

namespace kiln {
namespace {

// Zero if it did not start.
pid_t StartWithoutStreams(const Path& program, const std::vector<std::string>& arguments) {
  std::vector<char*> argv{const_cast<char*>(program.c_str())};
  for (const std::string& word : arguments) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : 0;
}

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
  const pid_t child = StartWithoutStreams(program, arguments);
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
