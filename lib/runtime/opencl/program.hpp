#pragma once

#include "runtime/cache.hpp"
#include "runtime/opencl/bindings.hpp"
#include "runtime/program.hpp"

namespace kiln {

struct BuildRequest {
  const Provider& provider;
  const cl::Context& context;
  const cl::Device& device;
  const ProgramSpec& spec;
};

// From the cache if it can. A failure is a KILN_ERROR_BUILD with the driver's log.
cl::Program BuildProgram(const BuildRequest& request, const Cache& cache, const Logger& log);

}  // namespace kiln
