#include "shims/standin/cuda_kernels.hpp"
#include "shims/standin/cuda_threads.hpp"

#define __shared__ static          // Blocks run one after another.
#include "../../../cuda/trace.cu"  // NOLINT(bugprone-suspicious-include): the point of this file.

HostKernels TraceKernels() {
  using namespace kiln::dialect;
  return {HOST_KERNEL(check), HOST_KERNEL(fetch), HOST_KERNEL(rearrange), HOST_KERNEL(permute)};
}
