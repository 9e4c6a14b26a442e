// What the files of the OpenCL backend share.
#pragma once

#include "runtime/opencl/memory.hpp"
#include "runtime/programs/cache.hpp"

namespace kiln::impl {

struct BuildRequest {
  const Provider& provider;
  const cl::Context& context;
  const cl::Device& device;
  const ProgramSpec& spec;
};

// Builds from the cache if it can. A failure is a KILN_ERROR_BUILD with the driver's log.
cl::Program BuildProgram(const BuildRequest& request, const Cache& cache, const Logger& log);

// A built program's kernels, which launch into `commands`.
std::unique_ptr<Program> KernelsOf(cl::Program program, Commands& commands);

// The backend must be OpenCL's.
OpenClHeap& HeapOf(Backend& backend);

}  // namespace kiln::impl
