#include "core/clock.hpp"
#include "core/text.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/opencl/backend.hpp"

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

}  // namespace kiln::impl
