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
  // The number is 0, and then 1. Some drivers are right only the first time, so the second round
  // must use other data and fresh buffers.
  uint32_t number;
};

struct Family {
  const char* name;
  // Runs known answers through every kernel, and throws KILN_ERROR_DEVICE at a wrong one.
  void (*self_test)(Context& context, TestRound round);

  // The sources of the family's two shapes, and the GPU shape compiled for CUDA. The build puts
  // them in cl/embedded.hpp. `options` may add options for the OpenCL compiler.
  const std::string_view* cpu_source = nullptr;
  const std::string_view* gpu_source = nullptr;
  const std::string_view* cuda_image = nullptr;
  std::string (*options)(const Provider& provider) = nullptr;

  // A family with other shapes than those two names them here, and calls ChooseProgram itself.
  std::vector<std::string_view> (*own_shapes)() = nullptr;

  bool starts_often = false;  // Whether it runs in many short processes; see ProgramSpec.
};

// One of a family's two shapes, built for a context.
struct LoadedProgram {
  Program& program;
  bool is_gpu;
  uint32_t group_size;   // Its kernels know this as GROUP.
  bool takes_addresses;  // Whether they can reach memory by an absolute address.
};

// Refuses a device that has been dropped. At a family's first use on a context, it finds the first
// of its programs that builds and passes a brief self-test. RunOnce and RunUntilRight call this,
// before they take the queue's lock.
void PrepareProgram(Context& context, const Family& family, const Control& control);
// The program that PrepareProgram has found.
const LoadedProgram& ProgramOf(Context& context, const Family& family);

// Runs both rounds of the thorough self-test. It also fails if a second try has hidden a fault.
void TestThoroughly(Context& context, const Family& family);

// The variant's shape is "cpu", "gpu" or "cuda". Work-groups are no larger than `group_limit`.
ProgramSpec SpecOf(const Family& family, const Provider& provider, const Variant& variant,
                   uint64_t group_limit = UINT64_MAX);

}  // namespace kiln::impl
