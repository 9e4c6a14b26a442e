#include "common/os/pipe.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "core/error.hpp"

#ifndef __linux__
extern char** environ;
#endif

namespace kiln::impl::tools {
namespace {

// Returns 0, or the error number if the program did not start.
int Spawn(const std::string& name, const std::vector<std::string>& arguments, int output,
          pid_t& child) {
  std::vector<char*> argv{const_cast<char*>(name.c_str())};
  for (const std::string& word : arguments) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

struct ProgramOutput::Native {
  int pipe = -1;
  pid_t child = 0;
};

ProgramOutput::ProgramOutput(const std::string& name, const std::vector<std::string>& arguments)
    : native_(std::make_unique<Native>()) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) Fail(KILN_ERROR_IO, "cannot run {}: {}", name, std::strerror(errno));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  // An ignored SIGCHLD is inherited, and would discard the program's exit status.
  std::signal(SIGCHLD, SIG_DFL);

  native_->pipe = ends[0];
  const int error = Spawn(name, arguments, ends[1], native_->child);
  close(ends[1]);
  if (error == 0) return;
  close(ends[0]);
  Fail(KILN_ERROR_IO, "cannot run {}: {}", name, std::strerror(error));
}

ProgramOutput::~ProgramOutput() {
  if (native_->child != 0) {
    kill(native_->child, SIGKILL);
    Wait();
  }
  close(native_->pipe);
}

size_t ProgramOutput::ReadSome(std::span<char> to) {
  while (true) {
    const ssize_t got = read(native_->pipe, to.data(), to.size());
    if (got >= 0) return static_cast<size_t>(got);
    if (errno != EINTR) Fail(KILN_ERROR_IO, "cannot read from a pipe: {}", std::strerror(errno));
  }
}

bool ProgramOutput::Wait() {
  const pid_t child = std::exchange(native_->child, 0);
  int status = 0;
  while (waitpid(child, &status, 0) != child) {
    if (errno != EINTR) return false;
  }
  return status == 0;
}

}  // namespace kiln::impl::tools
