// CUDA's driver API, looked up at run time.
#pragma once

#include <cuda.h>

#include <type_traits>

namespace kiln::impl {

// cuda.h renames some of these by macro (cuMemAlloc_v2), here and at each call alike.
// CUDA 12 does not rename cuDeviceGetUuid, whose first version gives all MIG slices one UUID.
// clang-format off
#define KILN_CUDA_FUNCTIONS(F) \
  F(cuInit) F(cuDriverGetVersion) F(cuGetErrorName) \
  F(cuDeviceGetCount) F(cuDeviceGet) F(cuDeviceGetName) F(cuDeviceGetAttribute) \
  F(cuDeviceGetUuid_v2) F(cuDeviceTotalMem) \
  F(cuDevicePrimaryCtxRetain) F(cuDevicePrimaryCtxRelease) \
  F(cuCtxPushCurrent) F(cuCtxPopCurrent) F(cuStreamCreate) F(cuStreamDestroy) \
  F(cuStreamSynchronize) F(cuModuleLoadData) F(cuModuleUnload) F(cuModuleGetFunction) \
  F(cuMemAlloc) F(cuMemFree) F(cuMemAllocHost) F(cuMemFreeHost) F(cuMemsetD8Async) \
  F(cuMemcpyHtoDAsync) F(cuMemcpyDtoHAsync) F(cuLaunchKernel) \
  F(cuEventCreate) F(cuEventRecord) F(cuEventQuery) F(cuEventDestroy) \
  F(cuCtxGetDevice) F(cuStreamGetCtx) F(cuStreamIsCapturing) F(cuStreamWaitEvent) \
  F(cuMemAllocAsync) F(cuMemFreeAsync) F(cuMemcpyDtoDAsync) F(cuPointerGetAttribute) \
  F(cuEventSynchronize) F(cuThreadExchangeStreamCaptureMode)
// clang-format on

struct CudaDriver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define KILN_DECLARE(name) std::add_pointer_t<decltype(::name)> name = nullptr;
  KILN_CUDA_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE

  // Throws unless the result is a success.
  void Check(CUresult result, const char* action) const;
};

// Loaded and initialised once. Throws KILN_ERROR_DEVICE if there is no usable driver.
const CudaDriver& Cuda();

}  // namespace kiln::impl
