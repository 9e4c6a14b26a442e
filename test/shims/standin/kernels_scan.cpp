#include "shims/standin/cuda_kernels.hpp"
#include "shims/standin/cuda_threads.hpp"

#define __shared__ static         // Blocks run one after another.
#include "../../../cuda/scan.cu"  // NOLINT(bugprone-suspicious-include): the point of this file.

HostKernels ScanKernels() {
  using namespace kiln::dialect;
  return {HOST_KERNEL(find), HOST_KERNEL(simulate)};
}
