#pragma once

#include "runtime/opencl/commands.hpp"

namespace kiln::impl {

// A built program's kernels, which launch into `commands`.
std::unique_ptr<Program> KernelsOf(cl::Program program, Commands& commands);

}  // namespace kiln::impl
