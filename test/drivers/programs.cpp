// Gives Kiln's programs, with the options that the library would use, to other compilers.
//
// driver-programs list DEVICE FOLDER
//   Writes each program's source to FOLDER, and prints a JSON list of them. DEVICE is NVIDIA, AMD
//   or Intel for a typical card, or "first" for the first provider.
// driver-programs build FILE OPTIONS
//   Compiles on the first OpenCL device without launching, and prints a line for each kernel.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/os/file.hpp"
#include "core/sizes.hpp"
#include "families.hpp"
#include "post/plan/plan.hpp"
#include "runtime/opencl/bindings.hpp"

namespace kiln::impl {
namespace {

Provider TypicalCard(const std::string& vendor) {
  static char device;
  Provider card;
  card.opencl_device = &device;
  card.type = KILN_TYPE_GPU;
  card.vendor = vendor;
  card.extensions = vendor == "Intel" ? "cl_intel_subgroups" : "";
  card.compute_units = 32;
  card.memory = 16 * kGiB;
  card.max_allocation = 4 * kGiB;
  card.local_memory = 48 << 10;
  card.max_group_size = 256;
  card.shares_host_memory = false;
  card.has_svm = true;
  return card;
}

void ListPrograms(const Provider& provider, const Path& folder) {
  nlohmann::json listed = nlohmann::json::array();
  // `items` are the work-items that the planner expects a compute unit to hold at once.
  const auto add = [&](const ProgramSpec& spec, const std::string& shape, uint32_t items) {
    const Path file = folder / (spec.family + "-" + spec.variant.Text() + ".cl");
    std::ofstream(file, std::ios::binary) << spec.source;
    listed.push_back({{"family", spec.family},
                      {"shape", shape},
                      {"plain", spec.variant.form == Form::kPlain},
                      {"file", ToText(file)},
                      {"options", spec.options},
                      {"items", items}});
  };
  const post::Planner planner(provider, 0);
  for (const Form form : {Form::kHinted, Form::kPlain}) {
    for (const char* shape : {"words16", "rows16", "words8", "rows8", "rows4", "lane", "quad"}) {
      const post::Plan plan = planner.Default(*post::ShapeNamed(shape), 8192, form);
      const uint32_t groups = planner.BusyGroups(plan) / provider.compute_units;
      add(post::SpecOf(provider, plan), shape, groups * plan.group_size());
    }
    for (const Family* family : kFamilies) {
      if (family->own_shapes != nullptr) continue;
      for (const char* shape : {"cpu", "gpu"})
        add(SpecOf(*family, provider, {shape, form}), shape, 0);
    }
  }
  std::cout << listed << '\n';
}

void BuildOnFirstDevice(const Path& file, const std::string& options) {
  const cl::Device device(static_cast<cl_device_id>(FindProvider(0).opencl_device), true);
  cl::Program program(cl::Context(device), ReadSmallFile(file, kMiB).value_or(""));
  try {
    program.build(options.c_str());
  } catch (const cl::Error&) {
    Fail(KILN_ERROR_BUILD, "{}", program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
  }
  std::ignore = program.getInfo<CL_PROGRAM_BINARIES>();  // pocl makes machine code only for this.
  std::vector<cl::Kernel> kernels;
  program.createKernels(&kernels);
  for (const cl::Kernel& kernel : kernels) {
    fmt::print("kernel {} on {}: {} bytes of scratch\n", kernel.getInfo<CL_KERNEL_FUNCTION_NAME>(),
               FindProvider(0).name, kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device));
  }
}

}  // namespace
}  // namespace kiln::impl

int main(int argc, char** argv) {
  using namespace kiln;
  using namespace kiln::impl;
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    if (words.size() == 3 && words[0] == "list") {
      ListPrograms(words[1] == "first" ? FindProvider(0) : TypicalCard(words[1]), ToPath(words[2]));
    } else if (words.size() == 3 && words[0] == "build") {
      BuildOnFirstDevice(ToPath(words[1]), words[2]);
    } else {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "usage: list DEVICE FOLDER | build FILE OPTIONS");
    }
  } catch (const std::exception& error) {
    std::cerr << "driver-programs: " << error.what() << '\n';
    return 1;
  }
}
