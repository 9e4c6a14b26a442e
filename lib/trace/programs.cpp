#include "trace/programs.hpp"

#include "trace/self_test.hpp"

// Made by tools/embed.
namespace kiln::embedded {
extern const std::string_view trace_cpu;
extern const std::string_view trace_gpu;
}  // namespace kiln::embedded

namespace kiln::trace {
namespace {

std::string Defines(const Provider& /*provider*/) {
  return "-DSTAGED_WORDS=" + std::to_string(kStagedWords);
}

}  // namespace

const ShapedFamily kPrograms{.name = "trace",
                             .cpu_source = embedded::trace_cpu,
                             .gpu_source = embedded::trace_gpu,
                             .defines = Defines,
                             .self_test = SelfTest};

}  // namespace kiln::trace
