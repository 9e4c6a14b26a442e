#pragma once

#include <variant>

#include "kiln/kiln.hpp"
#include "runtime/opencl/bindings.hpp"

namespace kiln::impl::tools {

// The kernels of baselines.cl, on a Kiln context's own queue and buffers.
class Baselines {
 public:
  using Argument = std::variant<_cl_mem*, uint32_t, uint64_t>;

  Baselines(const Context& context, const kiln_provider_info& provider);

  // Runs a kernel that streams through `words` words. That count is also its first argument.
  void Stream(const char* kernel, uint64_t words, std::vector<Argument> arguments);
  void Launch(const char* kernel, uint64_t items, uint32_t group_size,
              const std::vector<Argument>& arguments);

 private:
  bool is_cpu_;
  cl::CommandQueue queue_;
  cl::Program program_;
};

}  // namespace kiln::impl::tools
