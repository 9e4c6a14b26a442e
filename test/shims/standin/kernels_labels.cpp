#include "shims/standin/cuda_kernels.hpp"
#include "shims/standin/cuda_threads.hpp"

#define __shared__
#include "../../../cuda/scrypt.cu"  // NOLINT(bugprone-suspicious-include): the point of this file.

uint4 tiles[kSharedMemoryBytes / sizeof(uint4)];

std::span<char> SharedMemory() { return {reinterpret_cast<char*>(tiles), sizeof tiles}; }

static const KernelsOfImage kKernels({HOST_KERNEL(expand), HOST_KERNEL(finish),
                                      HOST_KERNEL(test_memory), HOST_KERNEL(fill_lane),
                                      HOST_KERNEL(lookup_lane), HOST_KERNEL(lookup_lean),
                                      HOST_KERNEL(lookup_gapless), HOST_KERNEL(fill_quad),
                                      HOST_KERNEL(lookup_quad)});
