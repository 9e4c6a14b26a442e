// Stands in for this folder's other files in a build without the CUDA toolkit.
#include "core/error.hpp"
#include "runtime/cuda/cuda.hpp"

namespace kiln::impl {

std::vector<Provider> DiscoverCuda(std::vector<Unavailable>& unavailable) {
  unavailable.push_back({"CUDA", "this build of Kiln has no CUDA kernels",
                         "none needed, as OpenCL serves NVIDIA cards; or rebuild with nvcc"});
  return {};
}

std::unique_ptr<Backend> ConnectCuda(const Provider& /*provider*/, CudaMemoryUse /*use*/) {
  Fail(KILN_ERROR_INTERNAL, "this build of Kiln has no CUDA kernels");
}

ClientQueue AdoptStream(CUstream_st* /*stream*/) {
  Fail(KILN_ERROR_UNKNOWN_PROVIDER, "this build of Kiln has no CUDA kernels; rebuild it with nvcc");
}

void RequireCudaMemory(const Backend& /*backend*/, uint64_t /*address*/, uint64_t /*size*/) {
  Fail(KILN_ERROR_INTERNAL, "this build of Kiln has no CUDA kernels");
}

}  // namespace kiln::impl
