// The part of the shim that plays a driver's broken compiler. In a tool it is steered by:
//   SHIM_CRASH=build|launch   dies in clBuildProgram, or at a launch
//   SHIM_CRASH_OPTION=TEXT    only in programs whose options have this text
//   SHIM_CRASH_IN=NAME        only in a process of this name
//   SHIM_CRASH_BY=exit|kill   dies by exit(1) or SIGKILL, and not by abort()
//   SHIM_CRASH_BY=PATH        does not die, but creates that file and waits until it is removed
#pragma once

#include <CL/cl.h>

#include "shims/opencl_faults.hpp"

namespace kiln::test {

// For each launch. True if the kernel is a miscompiled one, which should do nothing.
bool CompileAtLaunch(cl_kernel kernel, cl_command_queue queue);

}  // namespace kiln::test
