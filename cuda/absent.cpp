// The images of a build without the CUDA toolkit, in which no provider asks for one.
#include "cl/embedded.hpp"

namespace kiln::embedded {

const std::string_view scrypt_cuda, optim_cuda, scan_cuda, trace_cuda, trace_global_cuda;

}  // namespace kiln::embedded
