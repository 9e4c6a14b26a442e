// The part of the shim that plays a driver's broken compiler. In a tool it is steered by:
//   SHIM_CRASH=build|launch    dies in clBuildProgram, or at a launch
//   SHIM_CRASH_OPTION=TEXT     only in programs whose options have this text
//   SHIM_CRASH_BY=exit|_Exit   dies by that call with status 1, and not by abort()
//   SHIM_CRASH_BY=kill         dies by SIGKILL
//   SHIM_CRASH_BY=PATH         does not die, but creates that file once and waits for its removal
//   SHIM_LOOP_TURNS=N          ends the loop of Kiln's long_loop after so many turns
#pragma once

#include <CL/cl.h>

#include <optional>

#include "shims/opencl_faults.hpp"

namespace kiln::test {

// For each launch. True if the kernel is a miscompiled one, which should do nothing.
bool CompileAtLaunch(cl_kernel kernel, cl_command_queue queue);

// For each argument that is set: the number of turns to put in its place, if any.
std::optional<cl_uint> BrokenOffLoop(cl_kernel kernel, cl_uint index);

}  // namespace kiln::test
