#include "kiln_bench/baselines.hpp"

#include "core/sizes.hpp"
#include "kiln/opencl.h"

// tools/embed generates the definition.
namespace kiln::impl::embedded {
extern const std::string_view baselines;
}

namespace kiln::impl::tools {
namespace {

struct Share {
  uint64_t width, run;
  uint32_t group_size;
};

Share ShareOf(bool is_cpu) { return is_cpu ? Share{16, 1024, 1} : Share{4, 1, 128}; }

void Translated(const auto& call) {
  try {
    call();
  } catch (const cl::Error& error) {
    Fail(KILN_ERROR_DEVICE, "a baseline kernel: {}", Describe(error));
  }
}

}  // namespace

Baselines::Baselines(const Context& context, const kiln_provider_info& provider)
    : is_cpu_(provider.type == KILN_TYPE_CPU) {
  cl_command_queue queue = context.opencl_queue();
  Translated([&] {
    const Share share = ShareOf(is_cpu_);
    queue_ = cl::CommandQueue(queue, true);
    program_ = cl::Program(queue_.getInfo<CL_QUEUE_CONTEXT>(), std::string(embedded::baselines));
    program_.build(
        fmt::format("-cl-std=CL1.2 -w -DWIDTH={} -DRUN={}", share.width, share.run).c_str());
  });
}

void Baselines::Stream(const char* kernel, uint64_t words, std::vector<Argument> arguments) {
  const Share share = ShareOf(is_cpu_);
  arguments.insert(arguments.begin(), words);
  Launch(kernel, DivideUp(words, share.width * share.run), share.group_size, arguments);
}

void Baselines::Launch(const char* kernel, uint64_t items, uint32_t group_size,
                       const std::vector<Argument>& arguments) {
  Translated([&] {
    cl::Kernel launched(program_, kernel);
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      if (const cl_mem* memory = std::get_if<cl_mem>(&arguments[i])) {
        launched.setArg(i, cl::Buffer(*memory, true));
      } else if (const uint32_t* word = std::get_if<uint32_t>(&arguments[i])) {
        launched.setArg(i, *word);
      } else {
        launched.setArg(i, std::get<uint64_t>(arguments[i]));
      }
    }
    queue_.enqueueNDRangeKernel(launched, cl::NullRange, {RoundUp(items, group_size)},
                                {group_size});
  });
}

}  // namespace kiln::impl::tools
