// What the rest of the runtime sees of OpenCL.
#pragma once

#include <memory>
#include <vector>

#include "kiln/opencl.h"
#include "runtime/backend.hpp"
#include "runtime/devices/provider.hpp"
#include "runtime/programs/cache.hpp"

namespace kiln::impl {

// A failing platform or device goes to `unavailable`, and hides no other.
std::vector<Provider> DiscoverOpenCl(std::vector<Unavailable>& unavailable);

// With no `client_queue`, the backend gets a cl_context of its own.
std::unique_ptr<Backend> ConnectOpenCl(const Provider& provider, const Cache& cache,
                                       const Logger& log,
                                       _cl_command_queue* client_queue = nullptr);

// Checks a client's queue, and retains it.
ClientQueue AdoptQueue(_cl_command_queue* handle);

// Whether loading this program would be quick.
bool HasCompiledBefore(const Cache& cache, const ProgramSpec& spec);

}  // namespace kiln::impl
