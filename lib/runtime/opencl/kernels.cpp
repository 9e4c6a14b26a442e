#include "core/os/system.hpp"
#include "runtime/opencl/backend.hpp"

namespace kiln::impl {
namespace {

// A kernel must be told of the shared virtual memory that it reaches by address. The call is OpenCL
// 2.0's, which older loaders lack, so it is looked up.
void DeclareSvm(const cl::Kernel& kernel, std::span<const uint64_t> pointers) {
  constexpr cl_uint kSvmPointers = 0x11B6;
  constexpr const char* kName = "clSetKernelExecInfo";
  using Function = cl_int(CL_API_CALL*)(cl_kernel, cl_uint, size_t, const void*);
  static const auto set_info =
      reinterpret_cast<Function>(SharedLibrary(OpenClLoaderName()).Symbol(kName));
  if (set_info == nullptr) throw cl::Error(CL_INVALID_OPERATION, kName);
  RequireSuccess(set_info(kernel(), kSvmPointers, pointers.size_bytes(), pointers.data()), kName);
}

class OpenClProgram final : public Program {
 public:
  OpenClProgram(cl::Program program, Commands& commands)
      : program_(std::move(program)), commands_(commands) {}

  void Launch(const std::string& name, Grid grid, std::span<const Argument> arguments,
              std::span<const DeviceMemory* const> addressed) override {
    const cl::Kernel kernel = Prepared(name, arguments);
    std::vector<uint64_t> svm;
    for (const DeviceMemory* memory : addressed) {
      if (static_cast<const OpenClMemory*>(memory)->is_svm) svm.push_back(memory->start.byte);
    }
    Translated([&] {
      if (!svm.empty()) {
        kernels_.erase(name);  // It would remember the pointers after they have been freed.
        DeclareSvm(kernel, svm);
      }
      commands_.Launch(kernel, grid);
    });
  }

  [[nodiscard]] std::map<std::string, uint64_t> GroupLimits() const override {
    return Translated([&] {
      const cl::Device device = commands_.queue().getInfo<CL_QUEUE_DEVICE>();
      std::vector<cl::Kernel> kernels;
      cl::Program(program_).createKernels(&kernels);
      std::map<std::string, uint64_t> limits;
      for (const cl::Kernel& kernel : kernels) {
        limits[kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()] =
            kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
      }
      return limits;
    });
  }

 private:
  const cl::Kernel& Prepared(const std::string& name, std::span<const Argument> arguments) {
    cl_uint bound = 0;
    try {
      cl::Kernel& kernel = kernels_.try_emplace(name, program_, name.c_str()).first->second;
      for (; bound < arguments.size(); ++bound) {
        std::visit([&](auto value) { Bind(kernel, bound, value); }, arguments[bound]);
      }
      return kernel;
    } catch (const cl::Error& error) {
      const std::string part = kernels_.contains(name) ? fmt::format("argument {} of ", bound) : "";
      Fail(StatusOf(error), "{}, for {}the kernel {}", Describe(error), part, name);
    }
  }

  static void Bind(cl::Kernel& kernel, cl_uint index, std::integral auto value) {
    kernel.setArg(index, value);
  }
  static void Bind(cl::Kernel& kernel, cl_uint index, const DeviceMemory* memory) {
    kernel.setArg(index, memory != nullptr ? BufferOf(*memory) : cl::Buffer());
  }

  cl::Program program_;
  Commands& commands_;
  std::map<std::string, cl::Kernel> kernels_;
};

}  // namespace

std::unique_ptr<Program> KernelsOf(cl::Program program, Commands& commands) {
  return std::make_unique<OpenClProgram>(std::move(program), commands);
}

}  // namespace kiln::impl
