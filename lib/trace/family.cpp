#include "trace/family.hpp"

#include "cl/embedded.hpp"
#include "trace/global/self_test.hpp"
#include "trace/self_test.hpp"

namespace kiln::trace {

const Family kFamily{.name = "trace",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::trace_cpu,
                     .gpu_source = &embedded::trace_gpu,
                     .cuda_image = &embedded::trace_cuda};

const Family kGlobalFamily{.name = "trace_global",
                           .self_test = global::SelfTest,
                           .cpu_source = &embedded::global_cpu,
                           .gpu_source = &embedded::global_gpu,
                           .cuda_image = &embedded::trace_global_cuda};

}  // namespace kiln::trace
