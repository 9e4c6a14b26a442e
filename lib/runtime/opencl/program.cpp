#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/opencl/backend.hpp"
#include "runtime/opencl/opencl.hpp"

namespace kiln::impl {
namespace {

// A failed query must not turn a failed build into a failed device.
std::string BuildLog(const cl::Program& program, const cl::Device& device) {
  try {
    return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
  } catch (const cl::Error& error) {
    return Describe(error);
  }
}

// The program is null if the driver refuses the binary.
cl::Program FromBinary(const BuildRequest& request, const std::string& binary, const Logger& log) {
  RequireRoomToCompile(Compiles::kFromBinary);
  try {
    cl::Program program(request.context, {request.device}, {{binary.begin(), binary.end()}});
    program.build({request.device}, request.spec.options.c_str());
    return program;
  } catch (const cl::Error& error) {
    log(KILN_LOG_INFO, "the driver refused a cached program: {}", Describe(error));
    return {};
  }
}

cl::Program FromSource(const BuildRequest& request) {
  RequireRoomToCompile(Compiles::kFromSource);
  cl::Program program(request.context, std::string(request.spec.source));
  try {
    program.build({request.device}, request.spec.options.c_str());
  } catch (const cl::Error& error) {
    Fail(KILN_ERROR_BUILD, "the driver cannot build Kiln's kernels ({}); update it{}. Its log:\n{}",
         Describe(error), OtherCauseOfFailure(request.provider),
         Printable(Trim(BuildLog(program, request.device)), "\n\t"));
  }
  return program;
}

// The binary is empty if the driver gives none.
std::string BinaryOf(const cl::Program& program, const Logger& log) {
  try {
    // In a client's context, the other devices have empty ones.
    for (const std::vector<unsigned char>& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
      if (!binary.empty()) return {binary.begin(), binary.end()};
    }
  } catch (const cl::Error& error) {
    log(KILN_LOG_INFO, "the driver gave no binary to cache: {}", Describe(error));
  }
  return {};
}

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

// An empty entry in the cache says only that the driver has compiled the program before.
cl::Program BuildProgram(const BuildRequest& request, const Cache& cache, const Logger& log) {
  const std::optional<std::string> cached =
      cache.Load("program", {request.spec.source, request.spec.options});
  const bool is_with_driver = CachesItsOwnKernels(request.provider) && !request.spec.starts_often;
  cl::Program program;
  if (cached && !cached->empty()) {
    program = FromBinary(request, *cached, log);
  } else if (cached && is_with_driver) {
    program = FromSource(request);
  }
  if (program() != nullptr) {
    log(KILN_LOG_DEBUG, "loaded a cached program ({})", request.spec.options);
    return program;
  }

  log(KILN_LOG_INFO, "{}", kCompilingNotice);
  const Stopwatch stopwatch;
  program = FromSource(request);
  const std::string binary = is_with_driver ? "" : BinaryOf(program, log);
  cache.Store("program", {request.spec.source, request.spec.options}, binary);
  log(KILN_LOG_DEBUG, "compiled a program in {:.1f} s ({})", stopwatch.seconds(),
      request.spec.options);
  return program;
}

bool HasCompiledBefore(const Cache& cache, const ProgramSpec& spec) {
  return cache.Load("program", {spec.source, spec.options}).has_value();
}

std::unique_ptr<Program> KernelsOf(cl::Program program, Commands& commands) {
  return std::make_unique<OpenClProgram>(std::move(program), commands);
}

}  // namespace kiln::impl
