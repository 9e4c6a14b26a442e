// The part of the shim that changes what a driver says of itself, as the environment asks:
//   SHIM_GPU=1              devices are GPUs, with the stand-in CUDA card's UUID
//   SHIM_GPU=apart          devices are GPUs, with no UUID
//   SHIM_GPU=discrete       devices are GPUs, with no UUID and memory of their own
//   SHIM_BROKEN_PLATFORM=1  a first platform fails every query
//   SHIM_SECOND_DRIVER=1    a second platform takes over the second device of the first
//   SHIM_OLD_DEVICE=1       the first device offers only OpenCL 1.1
//   SHIM_KERNEL_GROUP=N     kernels allow work-groups of N, whatever their device allows
#pragma once

#include <cstddef>

namespace kiln::test {

size_t KernelGroupLimit();

}  // namespace kiln::test
