#include "common/os/process.hpp"

#include <poll.h>
#include <pwd.h>
#include <sys/ioctl.h>
#include <unistd.h>
#if defined(__APPLE__)
#include <mach-o/dyld.h>
#elif defined(__FreeBSD__)
#include <sys/sysctl.h>
#endif

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::tools {
namespace {

std::atomic<int (*)(int)> on_interrupt = nullptr;
std::atomic<int> status_after_signal = 0;

void OnSignal(int number) {
  if (status_after_signal != 0) _exit(status_after_signal);
  status_after_signal = on_interrupt.load()(number);
  alarm(1);
}

}  // namespace

Path OwnPath() {
#if defined(__APPLE__)
  std::array<char, PATH_MAX> path{};
  uint32_t size = path.size();
  if (_NSGetExecutablePath(path.data(), &size) != 0)
    Fail(KILN_ERROR_IO, "cannot find this program");
  return std::filesystem::canonical(path.data());
#elif defined(__FreeBSD__)
  std::array<char, PATH_MAX> path{};
  size_t size = path.size();
  const std::array name{CTL_KERN, KERN_PROC, KERN_PROC_PATHNAME, -1};
  if (sysctl(name.data(), name.size(), path.data(), &size, nullptr, 0) != 0) {
    Fail(KILN_ERROR_IO, "cannot find this program");
  }
  return path.data();
#else
  return std::filesystem::read_symlink("/proc/self/exe");
#endif
}

void KeepOutOfUsersCache() {
  if (geteuid() != 0) return;
  const Path chosen = Environment("XDG_CACHE_HOME");
  Path existing = chosen.empty() ? Path(Environment("HOME")) / ".cache" : chosen;
  while (existing.has_relative_path() && access(existing.c_str(), F_OK) != 0)
    existing = existing.parent_path();
  if (OwnershipWithin(existing).user == 0) return;
  const passwd* const root = getpwuid(0);
  setenv("XDG_CACHE_HOME", (Path(root != nullptr ? root->pw_dir : "/root") / ".cache").c_str(), 1);
}

void SetUnlessSet(const char* variable, const char* value) { setenv(variable, value, 0); }

void PrepareStreams() {}

bool IsTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool IsInputPiped() {
  if (IsTerminal(stdin)) return false;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  int waiting = 0;
  return poll(&input, 1, 1000) == 0 ||
         (ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting != 0);
}

std::optional<unsigned> TerminalColumns() {
  if (!IsTerminal(stderr)) return std::nullopt;
  winsize window{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

void CatchInterrupts(int (*interrupted)(int signal)) {
  on_interrupt = interrupted;
  struct sigaction action{};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGALRM}) sigaction(number, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

std::error_code BecomeProgram(const Path& program, char** argv) {
  execv(program.c_str(), argv);
  return {errno, std::generic_category()};
}

}  // namespace kiln::impl::tools
