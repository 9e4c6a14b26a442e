#include "kiln_bench/driver.hpp"

#include "common/tool.hpp"
#include "core/os/system.hpp"
#include "runtime/opencl/bindings.hpp"

namespace kiln::impl::tools {
namespace {

void CheckOpenCl(cl_int result) {
  if (result != CL_SUCCESS) Fail(KILN_ERROR_DEVICE, "a copy failed with OpenCL error {}", result);
}

// The driver is called by name, since the tools are built without CUDA's headers.
template <typename... Arguments>
void CallCuda(const char* name, Arguments... arguments) {
  static const SharedLibrary driver(CudaDriverName());
  const int result = reinterpret_cast<int (*)(Arguments...)>(driver.Symbol(name))(arguments...);
  if (result != 0) Fail(KILN_ERROR_DEVICE, "{} failed with CUDA error {}", name, result);
}

void CallInContext(const BenchDevice& device, const char* name, auto... arguments) {
  void* owner = nullptr;
  CallCuda("cuStreamGetCtx", device.context.cuda_stream(), &owner);
  CallCuda("cuCtxPushCurrent_v2", owner);
  CallCuda(name, arguments...);
  CallCuda("cuCtxPopCurrent_v2", &owner);
}

void CudaCopy(const BenchDevice& device, const char* name, char* to, const char* from,
              size_t size) {
  CallInContext(device, name, to, from, size, device.context.cuda_stream());
}

}  // namespace

void DriverCopy(const BenchDevice& device, const Buffer<char>& from, const Buffer<char>& to) {
  if (device.api == KILN_API_CUDA) {
    CudaCopy(device, "cuMemcpyDtoDAsync_v2", to.cuda_pointer(), from.cuda_pointer(), to.size());
  } else {
    CheckOpenCl(clEnqueueCopyBuffer(device.context.opencl_queue(), from.opencl_memory(),
                                    to.opencl_memory(), 0, 0, to.size(), 0, nullptr, nullptr));
  }
}

void DriverWrite(const BenchDevice& device, const char* from, const Buffer<char>& to) {
  if (device.api == KILN_API_CUDA) {
    CudaCopy(device, "cuMemcpyHtoDAsync_v2", to.cuda_pointer(), from, to.size());
  } else {
    CheckOpenCl(clEnqueueWriteBuffer(device.context.opencl_queue(), to.opencl_memory(), CL_FALSE, 0,
                                     to.size(), from, 0, nullptr, nullptr));
  }
}

void DriverRead(const BenchDevice& device, const Buffer<char>& from, char* to) {
  if (device.api == KILN_API_CUDA) {
    CudaCopy(device, "cuMemcpyDtoHAsync_v2", to, from.cuda_pointer(), from.size());
  } else {
    CheckOpenCl(clEnqueueReadBuffer(device.context.opencl_queue(), from.opencl_memory(), CL_FALSE,
                                    0, from.size(), to, 0, nullptr, nullptr));
  }
}

double CudaClockRate(const BenchDevice& device) {
  constexpr int kClockRateAttribute = 13;
  int card = 0;
  int kilohertz = 0;
  CallInContext(device, "cuCtxGetDevice", &card);
  CallCuda("cuDeviceGetAttribute", &kilohertz, kClockRateAttribute, card);
  return 1e3 * kilohertz;
}

}  // namespace kiln::impl::tools
