#include "shims/standin/cuda_kernels.hpp"
#include "shims/standin/cuda_threads.hpp"

#define __shared__ static          // Blocks run one after another.
#include "../../../cuda/optim.cu"  // NOLINT(bugprone-suspicious-include): the point of this file.

HostKernels OptimKernels() {
  using namespace kiln::dialect;
  return {HOST_KERNEL(measure), HOST_KERNEL(decide), HOST_KERNEL(scale), HOST_KERNEL(update)};
}
