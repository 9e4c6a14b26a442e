#include "optim/programs.hpp"

#include "optim/self_test.hpp"

// Made by tools/embed.
namespace kiln::embedded {
extern const std::string_view optim_cpu;
extern const std::string_view optim_gpu;
}  // namespace kiln::embedded

namespace kiln::optim {
namespace {

std::string Defines(const Provider& provider) {
  return provider.rounds_correctly ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
}

}  // namespace

const ShapedFamily kPrograms{.name = "optim",
                             .cpu_source = embedded::optim_cpu,
                             .gpu_source = embedded::optim_gpu,
                             .defines = Defines,
                             .self_test = SelfTest};

}  // namespace kiln::optim
