// What a family tells the runtime, and how the runtime chooses, checks and loads its programs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl {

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

// The variant's shape is "cpu", "gpu" or "cuda". Work-groups are no larger than `group_limit`.
ProgramSpec SpecOf(const Family& family, const Provider& provider, const Variant& variant,
                   uint64_t group_limit = UINT64_MAX);

}  // namespace kiln::impl
