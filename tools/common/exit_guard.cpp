#include "common/exit_guard.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "core/os/system.hpp"

#ifdef __ELF__
#include <unistd.h>
#endif

namespace kiln::impl::tools {
namespace {

std::atomic<int> guarded_status = 0;  // It is 0 while any exit is allowed.
const char* guarded_tool = "";

void EndIfGuarded() {
  const int status = guarded_status.exchange(0);
  if (status == 0) return;
  std::fprintf(stderr,
               "%s: error: a driver or another library ended the process before the work was done; "
               "run the command again, or choose another provider\n",
               guarded_tool);
  std::_Exit(status);
}

#ifdef __ELF__
pid_t guarded_process = 0;  // A driver's children must end as they choose.
const auto system_exit = reinterpret_cast<void (*)(int)>(HiddenSymbol("_exit"));
#endif

}  // namespace

void GuardExit(const char* tool_name, int status) {
#ifdef __ELF__
  guarded_process = getpid();
#endif
  guarded_tool = tool_name;
  guarded_status = status;
  std::atexit(EndIfGuarded);
}

void AllowExit() { guarded_status = 0; }

}  // namespace kiln::impl::tools

#ifdef __ELF__
// _exit and _Exit skip atexit's handlers, so these definitions replace them for every library.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
[[gnu::visibility("default")]] void _exit(int status) {
  if (getpid() == kiln::impl::tools::guarded_process) kiln::impl::tools::EndIfGuarded();
  kiln::impl::tools::system_exit(status);
  std::abort();
}

[[gnu::visibility("default")]] void _Exit(int status) noexcept { _exit(status); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif
