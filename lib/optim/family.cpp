#include "optim/family.hpp"

#include "cl/embedded.hpp"
#include "optim/self_test.hpp"

namespace kiln::optim {
namespace {

std::string Options(const Provider& provider) {
  return provider.rounds_correctly ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
}

}  // namespace

const Family kFamily{.name = "optim",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::optim_cpu,
                     .gpu_source = &embedded::optim_gpu,
                     .cuda_image = &embedded::optim_cuda,
                     .options = Options};

}  // namespace kiln::optim
