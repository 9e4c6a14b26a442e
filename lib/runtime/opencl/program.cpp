#include "runtime/opencl/program.hpp"

#include "core/clock.hpp"
#include "core/text.hpp"
#include "runtime/drivers.hpp"

namespace kiln {
namespace {

// A failed query must not turn a failed build into a failed device.
std::string BuildLog(const cl::Program& program, const cl::Device& device) {
  try {
    return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
  } catch (const cl::Error& error) {
    return Describe(error);
  }
}

}  // namespace

cl::Program BuildProgram(const cl::Context& context, const cl::Device& device,
                         std::string_view source, const std::string& options, const Cache& cache,
                         const Logger& log) {
  if (const auto cached = cache.Load("program", {source, options})) {
    RequireRoomToCompile(Compiles::kFromBinary);
    try {
      cl::Program program(context, {device}, {{cached->begin(), cached->end()}});
      program.build({device}, options.c_str());
      log(KILN_LOG_DEBUG, "loaded a cached program ({})", options);
      return program;
    } catch (const cl::Error& error) {
      log(KILN_LOG_INFO, "the driver refused a cached program: {}", Describe(error));
    }
  }

  RequireRoomToCompile(Compiles::kFromSource);
  const Stopwatch stopwatch;
  cl::Program program(context, std::string(source));
  try {
    program.build({device}, options.c_str());
  } catch (const cl::Error& error) {
    Fail(KILN_ERROR_BUILD, "the driver cannot build Kiln's kernels ({}); update it. Its log:\n{}",
         Describe(error), Printable(Trim(BuildLog(program, device)), "\n\t"));
  }
  try {
    // In a client's context, the other devices have empty ones.
    for (const std::vector<unsigned char>& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
      if (binary.empty()) continue;
      cache.Store("program", {source, options}, std::string(binary.begin(), binary.end()));
    }
  } catch (const cl::Error& error) {
    log(KILN_LOG_INFO, "the driver gave no binary to cache: {}", Describe(error));
  }
  log(KILN_LOG_DEBUG, "compiled a program in {:.1f} s ({})", stopwatch.seconds(), options);
  return program;
}

}  // namespace kiln
