#include "shims/opencl_compiler.hpp"

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "shims/next.hpp"

namespace kiln::test {
namespace {

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void StallAt(const std::filesystem::path& gate) {
  std::ofstream(gate).put('\n');
  while (std::filesystem::exists(gate)) std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

std::filesystem::path ExchangeNextGate(std::filesystem::path gate) {
  static std::mutex mutex;
  static auto& next = *new std::filesystem::path;  // Programs are also built during exit.
  const std::scoped_lock lock(mutex);
  return std::exchange(next, std::move(gate));
}

void CrashIfAsked(const std::string& stage, const std::string& options) {
  if (Variable("SHIM_CRASH") != stage) return;
  if (options.find(Variable("SHIM_CRASH_OPTION")) == std::string::npos) return;
  const std::string how = Variable("SHIM_CRASH_BY");
  if (how.empty()) std::abort();
  if (how == "exit") std::exit(1);
  if (how == "_Exit") std::_Exit(1);
#ifdef SIGKILL
  if (how == "kill") std::raise(SIGKILL);
#endif
  static bool has_waited = false;
  if (!std::exchange(has_waited, true)) StallAt(how);
}

bool Hits(Fault::Kind kind, const std::string& options) {
  const Fault fault = InjectedFault();
  return fault.kind == kind && options.find(fault.option) != std::string::npos;
}

}  // namespace

void StallNextBuild(const std::filesystem::path& gate) { ExchangeNextGate(gate); }

bool CompileAtLaunch(cl_kernel kernel, cl_command_queue queue) {
  cl_program program = nullptr;
  clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), static_cast<void*>(&program),
                  nullptr);
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&device),
                        nullptr);
  std::array<char, 512> options{};
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, options.size(), options.data(),
                        nullptr);
  CrashIfAsked("launch", options.data());
  return Hits(Fault::Kind::kMiscompiled, options.data());
}

std::optional<cl_uint> BrokenOffLoop(cl_kernel kernel, cl_uint index) {
  static const std::string turns = Variable("SHIM_LOOP_TURNS");
  if (turns.empty() || index != 1) return std::nullopt;
  std::array<char, 64> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  if (std::string_view(name.data()) != "long_loop") return std::nullopt;
  return static_cast<cl_uint>(std::stoul(turns));
}

}  // namespace kiln::test

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  using namespace kiln::test;
  const std::string text = options != nullptr ? options : "";
  CrashIfAsked("build", text);
  if (const std::filesystem::path gate = ExchangeNextGate({}); !gate.empty()) StallAt(gate);
  if (Hits(Fault::Kind::kRefused, text)) return CL_BUILD_PROGRAM_FAILURE;
  return NEXT(clBuildProgram)(program, count, devices, options, notify, data);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
