// The families that have one CPU shape and one GPU shape, and how a context chooses among them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/backend.hpp"
#include "runtime/program.hpp"

namespace kiln {

class Context;

// A brief check runs the kernels on little data. It is quick enough for each first use.
enum class Depth : uint8_t { kBrief, kThorough };

struct ShapedFamily {
  const char* name;
  const std::string_view& cpu_source;
  const std::string_view& gpu_source;
  std::string (*defines)(const Provider& provider);
  // Throws KILN_ERROR_DEVICE at a wrong answer.
  void (*self_test)(kiln_context& context, Depth depth);
};

// A family's program for one device.
struct ShapedProgram {
  Program& program;
  bool is_gpu;
  uint32_t group_size;  // Its kernels know this as GROUP.
};

// The variant's shape is "cpu" or "gpu".
ProgramSpec SpecOf(const ShapedFamily& family, const Provider& provider, const Variant& variant);

// Builds the variant and checks it briefly, on a queue of its own.
void CheckVariant(Context& context, const ShapedFamily& family, const Variant& variant);

// The self-test, which also fails if a second try has hidden a fault of the device.
void TestThoroughly(kiln_context& context, const ShapedFamily& family);

// The first variant that builds and passes its check. Call it within a turn of the context's queue.
ShapedProgram LoadShape(Context& context, const ShapedFamily& family);

}  // namespace kiln
