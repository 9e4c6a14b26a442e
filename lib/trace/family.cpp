#include "trace/family.hpp"

#include "cl/embedded.hpp"
#include "trace/self_test.hpp"

namespace kiln::trace {

const Family kFamily{.name = "trace",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::trace_cpu,
                     .gpu_source = &embedded::trace_gpu};

}  // namespace kiln::trace
