#pragma once

#include <string>
#include <string_view>

#include "runtime/cache.hpp"
#include "runtime/opencl/bindings.hpp"

namespace kiln {

// From the cache if it can. A failure is a KILN_ERROR_BUILD with the driver's log.
cl::Program BuildProgram(const cl::Context& context, const cl::Device& device,
                         std::string_view source, const std::string& options, const Cache& cache,
                         const Logger& log);

}  // namespace kiln
