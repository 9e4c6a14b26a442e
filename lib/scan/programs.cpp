#include "scan/programs.hpp"

#include "scan/self_test.hpp"

// Made by tools/embed.
namespace kiln::embedded {
extern const std::string_view scan_cpu;
extern const std::string_view scan_gpu;
}  // namespace kiln::embedded

namespace kiln::scan {
namespace {

std::string Defines(const Provider& /*provider*/) { return "-DTILE=" + std::to_string(kTile); }

}  // namespace

const ShapedFamily kPrograms{.name = "scan",
                             .cpu_source = embedded::scan_cpu,
                             .gpu_source = embedded::scan_gpu,
                             .defines = Defines,
                             .self_test = SelfTest};

}  // namespace kiln::scan
