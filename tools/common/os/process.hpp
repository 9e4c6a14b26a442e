// The process and its terminal. Only a program may change these, and never a library.
#pragma once

#include <cstdio>
#include <optional>
#include <system_error>

#include "core/os/place.hpp"

namespace kiln::impl::tools {

// Returns the path of the running program.
Path OwnPath();

// Sets an environment variable, unless it has a value already.
void SetUnlessSet(const char* variable, const char* value);

// sudo may leave root with a user's HOME. Drivers would then fill that user's cache folder with
// files that the user cannot open, so this points XDG_CACHE_HOME at root's own.
void KeepOutOfUsersCache();

// Makes the standard streams carry bytes unchanged, and a terminal read them as UTF-8.
void PrepareStreams();

// `stream` is a standard stream. For output, only a terminal that takes escape sequences counts.
bool IsTerminal(std::FILE* stream);

// Tells whether standard input has bytes, or is a pipe that may yet get some. It reads nothing, and
// waits a moment at most.
bool IsInputPiped();

// Returns the width of the terminal on standard error: nothing if there is none, 0 if unknown.
std::optional<unsigned> TerminalColumns();

// From now on SIGINT and SIGTERM call `interrupted`, which must be safe in a signal handler and
// returns an exit status. A second later, or at the next signal, the process ends with that status.
// A closed pipe or a limit on file sizes becomes a failed write.
void CatchInterrupts(int (*interrupted)(int signal));

// Replaces this process. Returns only to say why it could not.
std::error_code BecomeProgram(const Path& program, char** argv);

}  // namespace kiln::impl::tools
