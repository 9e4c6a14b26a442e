// The process and its terminal. For the tools: a library must leave these alone.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "core/os/file.hpp"

namespace kiln::impl {

// The running program's file.
Path OwnPath();

// In the environment.
void SetUnlessSet(const char* variable, const char* value);

// sudo may leave root with a user's HOME. Drivers would then fill that user's cache folder with
// files that the user cannot open, so this points XDG_CACHE_HOME at root's own.
void KeepOutOfUsersCache();

// The standard streams carry bytes unchanged, and a terminal takes them as UTF-8.
void PrepareStreams();

// Of a standard stream. For output, only a terminal that takes escape sequences counts.
bool IsTerminal(std::FILE* stream);

// The width of the terminal on standard error: empty if there is none, 0 if it does not tell.
std::optional<unsigned> TerminalColumns();

// From now on SIGINT and SIGTERM call `interrupted`, which must be safe in a signal handler and
// returns an exit status. A second later, or at the next signal, the process ends with that status.
// A closed pipe or a limit on file sizes becomes a failed write.
void CatchInterrupts(int (*interrupted)(int signal));

// Runs a program with its standard output discarded. True if it exits with 0.
bool RunQuietly(const Path& program, const std::vector<std::string>& arguments);

// Replaces this process. Returns only to say why it could not.
std::error_code BecomeProgram(const Path& program, char** argv);

}  // namespace kiln::impl
