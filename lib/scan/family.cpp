#include "scan/family.hpp"

#include "cl/embedded.hpp"
#include "scan/self_test.hpp"

namespace kiln::scan {

const Family kFamily{.name = "scan",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::scan_cpu,
                     .gpu_source = &embedded::scan_gpu,
                     .cuda_image = &embedded::scan_cuda,
                     .starts_often = true};

}  // namespace kiln::scan
