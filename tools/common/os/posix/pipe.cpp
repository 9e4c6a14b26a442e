#include "common/os/pipe.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "core/os/system.hpp"

#ifndef __linux__
extern char** environ;
#endif

namespace kiln::impl::tools {
namespace {

constexpr int kPipeBytes = 1 << 20;

struct PipeEnds {
  PipeEnds() {
    if (pipe(ends.data()) != 0) Fail(KILN_ERROR_IO, "cannot make a pipe: {}", std::strerror(errno));
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
#ifdef F_SETPIPE_SZ
    fcntl(ends[0], F_SETPIPE_SZ, kPipeBytes);  // The two programs then wait less for each other.
#endif
  }
  PipeEnds(const PipeEnds&) = delete;
  PipeEnds& operator=(const PipeEnds&) = delete;
  ~PipeEnds() {
    Close(0);
    Close(1);
  }

  void Close(size_t end) {
    if (ends[end] >= 0) close(std::exchange(ends[end], -1));
  }

  std::array<int, 2> ends{};
};

// Runs on a thread of its own. A program that stops reading must not end this one.
void Feed(std::unique_ptr<PipeEnds> pipe, const std::string& input) {
  sigset_t broken_pipe{};
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  for (size_t done = 0; done < input.size();) {
    const ssize_t written = write(pipe->ends[1], &input[done], input.size() - done);
    if (written < 0 && errno != EINTR) return;
    if (written > 0) done += written;
  }
}

// Returns 0, or the error number if the program did not start.
int Spawn(const std::string& name, const std::vector<std::string>& arguments, int input, int output,
          pid_t& child) {
  std::vector<char*> argv{const_cast<char*>(name.c_str())};
  for (const std::string& word : arguments) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

struct ProgramOutput::Native {
  PipeEnds output;
  uint64_t bytes_read = 0;
  pid_t child = 0;
  std::jthread feeder;  // It ends once the program has, at the latest.
};

ProgramOutput::ProgramOutput(const std::string& name, const std::vector<std::string>& arguments,
                             std::string input)
    : native_(std::make_unique<Native>()) {
  // An ignored SIGCHLD is inherited, and would discard the program's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  auto feed = std::make_unique<PipeEnds>();
  const int error = Spawn(name, arguments, feed->ends[0], native_->output.ends[1], native_->child);
  if (error != 0) Fail(KILN_ERROR_IO, "cannot run {}: {}", name, std::strerror(error));
  feed->Close(0);
  native_->output.Close(1);
  if (!input.empty()) native_->feeder = std::jthread(Feed, std::move(feed), std::move(input));
}

ProgramOutput::~ProgramOutput() {
  if (native_->child == 0) return;
  kill(native_->child, SIGKILL);
  Wait();
}

size_t ProgramOutput::ReadSome(std::span<char> to) {
  // Waking for each of a long output's writes would cost more than the reading does.
  pollfd output{.fd = native_->output.ends[0], .events = POLLIN, .revents = 0};
  if (native_->bytes_read > kPipeBytes && poll(&output, 1, 0) == 0) Nap(200e-6);
  while (true) {
    const ssize_t got = read(output.fd, to.data(), to.size());
    if (got > 0) native_->bytes_read += got;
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
