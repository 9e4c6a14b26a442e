#include "core/os/pipe.hpp"

#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "core/os/posix/spawn.hpp"

namespace kiln::impl {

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

  posix::Spawner spawner;
  spawner.Discard(STDIN_FILENO);
  spawner.Redirect(STDOUT_FILENO, ends[1]);
  *native_ = {.pipe = ends[0], .child = spawner.Start(name, arguments)};
  const int error = errno;
  close(ends[1]);
  if (native_->child != 0) return;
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

}  // namespace kiln::impl
