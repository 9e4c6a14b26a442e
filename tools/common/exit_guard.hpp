// A driver may end the process with a status of its own choice, as LLVM does with 1 after a fatal
// error. A script would read that as the tool's answer.
#pragma once

namespace kiln::impl::tools {

// Until AllowExit, any call of exit says what happened, and ends the process with `status` instead.
// So does _exit, on systems that let a program replace it.
void GuardExit(const char* tool_name, int status);
// This is safe in a signal handler.
void AllowExit();

}  // namespace kiln::impl::tools
