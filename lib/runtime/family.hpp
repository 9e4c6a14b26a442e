// What a family tells the runtime, and how the runtime chooses, checks and loads its programs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/program.hpp"

namespace kiln {

class Context;

// One run of a self-test.
struct TestRound {
  // A brief test runs every kernel on little data. It is quick enough for each first use.
  enum class Depth : uint8_t { kBrief, kThorough };

  Depth depth;
  // 0, and then 1. Some drivers are right only the first time, so the second round must use other
  // data and fresh buffers.
  uint32_t number;
};

struct Family {
  const char* name;
  // Throws KILN_ERROR_DEVICE at a wrong answer.
  void (*self_test)(Context& context, TestRound round);

  // Its two shapes, from cl/embedded.hpp, the second also as CUDA, and any options for OpenCL.
  const std::string_view* cpu_source = nullptr;
  const std::string_view* gpu_source = nullptr;
  const std::string_view* cuda_image = nullptr;
  std::string (*options)(const Provider& provider) = nullptr;

  // In place of those four, a family may plan shapes of its own.
  std::vector<std::string_view> (*own_shapes)() = nullptr;
  // With own shapes: repeats the check whose recipe the family gave to CrashGuard::Run.
  void (*first_check)(Context& context, const std::string& recipe) = nullptr;

  bool starts_often = false;  // It runs in many short processes; see ProgramSpec.
};

// One of a family's two shapes, built for a context.
struct LoadedProgram {
  Program& program;
  bool is_gpu;
  uint32_t group_size;   // Its kernels know this as GROUP.
  bool takes_addresses;  // Whether they can reach memory by an absolute address.
};

// The first of the family's programs that builds and passes a brief self-test. Call it with the
// queue's lock.
LoadedProgram LoadProgram(Context& context, const Family& family);

// Both rounds of the thorough self-test. It also fails if a second try has hidden a fault.
void TestThoroughly(Context& context, const Family& family);

// For kiln-trial: builds one program and checks it, as at its first use.
void RepeatFirstCheck(Context& context, const Family& family, const std::string& recipe);

// The variant's shape is "cpu", "gpu" or "cuda". Work-groups are no larger than `group_limit`.
ProgramSpec SpecOf(const Family& family, const Provider& provider, const Variant& variant,
                   uint64_t group_limit = UINT64_MAX);

}  // namespace kiln
