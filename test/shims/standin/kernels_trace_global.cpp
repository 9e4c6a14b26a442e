#include "shims/standin/cuda_kernels.hpp"
#include "shims/standin/cuda_threads.hpp"

#define __shared__ static  // Blocks run one after another.
// NOLINTNEXTLINE(bugprone-suspicious-include): the point of this file.
#include "../../../cuda/trace_global.cu"

HostKernels TraceGlobalKernels() {
  using namespace kiln::dialect;
  return {HOST_KERNEL(find_points), HOST_KERNEL(sweep), HOST_KERNEL(write_trace)};
}
