#include "runtime/cuda/connection.hpp"

#include "core/error.hpp"
#include "core/os/system.hpp"

namespace kiln::impl {
namespace {

template <typename Function>
void Bind(const SharedLibrary& library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(library.Symbol(name));
  if (function == nullptr) Fail(KILN_ERROR_DEVICE, "the driver is too old to have {}", name);
}

kiln_status StatusOfResult(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return KILN_ERROR_OUT_OF_MEMORY;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return KILN_ERROR_BUILD;
    default:
      return KILN_ERROR_DEVICE;
  }
}

CudaDriver Load() {
  const SharedLibrary library(CudaDriverName());
  if (!library.loaded()) Fail(KILN_ERROR_DEVICE, "no driver is installed ({})", library.error());
  CudaDriver driver;
#define KILN_TEXT(name) #name
#define KILN_BIND(name) Bind(library, KILN_TEXT(name), driver.name);
  KILN_CUDA_FUNCTIONS(KILN_BIND)
  driver.Check(driver.cuInit(0), "start");
  return driver;
}

}  // namespace

void CudaDriver::Check(CUresult result, const char* action) const {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  Fail(StatusOfResult(result), "CUDA failed to {}: error {} ({})", action, static_cast<int>(result),
       name != nullptr ? name : "unnamed");
}

const CudaDriver& Cuda() {
  static const CudaDriver driver = Load();
  return driver;
}

}  // namespace kiln::impl
