#pragma once

#include "runtime/opencl/bindings.hpp"
#include "runtime/programs/cache.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl {

struct BuildRequest {
  const Provider& provider;
  const cl::Context& context;
  const cl::Device& device;
  const ProgramSpec& spec;
};

// From the cache if it can. A failure is a KILN_ERROR_BUILD with the driver's log.
cl::Program BuildProgram(const BuildRequest& request, const Cache& cache, const Logger& log);

}  // namespace kiln::impl
