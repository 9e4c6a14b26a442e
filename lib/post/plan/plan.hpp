// How a kernel is laid over a device.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cl/post/shared.h"
#include "core/sizes.hpp"
#include "post/hash.hpp"
#include "post/plan/shapes.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl::post {

// The settings of a CPU shape. cl/post/cpu.cl and vector.cl explain them.
struct CpuPlan {
  uint32_t interleave = 1;
  uint32_t sets = 1;
  uint32_t prefetch_stages = 1;

  bool operator==(const CpuPlan&) const = default;
};

// Launches of more steps than this, divided by the gap, gain nothing.
inline constexpr uint32_t kMostStepsOfALaunch = 8192;

// The settings of a GPU or CUDA shape. cl/post/gpu.cl explains them.
struct GpuPlan {
  uint32_t group_size = 1;
  uint32_t gap = 1;
  uint32_t steps_per_launch = 0;
  bool is_lean = false;  // Only the lane shapes have a lean loop.

  bool operator==(const GpuPlan&) const = default;
};

struct Plan {
  const Shape* shape = nullptr;
  Form form = Form::kHinted;
  uint32_t n = 0;
  uint32_t groups = 1;                        // Work-groups, or host threads.
  std::variant<CpuPlan, GpuPlan> settings{};  // The host has a CpuPlan's defaults.

  bool operator==(const Plan&) const = default;

  [[nodiscard]] bool is_for_gpu() const { return std::holds_alternative<GpuPlan>(settings); }
  [[nodiscard]] CpuPlan& cpu() { return std::get<CpuPlan>(settings); }
  [[nodiscard]] GpuPlan& gpu() { return std::get<GpuPlan>(settings); }
  [[nodiscard]] const CpuPlan& cpu() const { return std::get<CpuPlan>(settings); }
  [[nodiscard]] const GpuPlan& gpu() const { return std::get<GpuPlan>(settings); }

  [[nodiscard]] uint32_t group_size() const { return is_for_gpu() ? gpu().group_size : 1; }
  [[nodiscard]] uint32_t gap() const { return is_for_gpu() ? gpu().gap : 1; }
  [[nodiscard]] uint32_t group_labels() const;
  // The labels in flight: one for each lane of scratch memory.
  [[nodiscard]] uint64_t wave() const { return uint64_t{groups} * group_labels(); }
  [[nodiscard]] uint64_t group_bytes() const {
    return kEntryBytes * DivideUp(n, gap()) * group_labels();
  }
  [[nodiscard]] uint64_t scratch_bytes() const { return groups * group_bytes(); }
  // The local memory that a GPU shape's work-group takes.
  [[nodiscard]] uint32_t local_bytes() const {
    return group_size() * (shape->lanes_per_label == 1 ? kLaneLocalBytes : kQuadLocalBytes);
  }
  // The kernels for ROMix's two loops in a GPU shape.
  [[nodiscard]] std::array<const char*, 2> loop_kernels() const;
  [[nodiscard]] Variant variant() const { return {shape->name, form}; }
  [[nodiscard]] std::string Describe() const;

  // A line for the cache. Planner::Fit tells whether a parsed plan is legal.
  [[nodiscard]] std::string Text() const;
  static std::optional<Plan> Parse(const std::string& line);
};

// The program in cl/post or cuda that runs a plan, and the options to build it with.
ProgramSpec SpecOf(const Provider& provider, const Plan& plan);

// Fits plans to one provider and one budget of scratch memory.
class Planner {
 public:
  // What has been found out about the device since it was listed.
  struct Findings {
    uint64_t free_memory = kUnlimited;
    uint64_t group_limit = kUnlimited;  // The kernels' limit, which may be below the device's.
  };

  // A `memory_limit` of 0 leaves only the device's own.
  Planner(const Provider& provider, uint64_t memory_limit, const Findings& findings);
  Planner(const Provider& provider, uint64_t memory_limit)
      : Planner(provider, memory_limit, Findings{}) {}

  [[nodiscard]] uint64_t budget() const { return budget_; }

  // A sound plan without measuring. Suggest returns nothing if none fits, and Default then fails
  // with KILN_ERROR_OUT_OF_MEMORY.
  [[nodiscard]] std::optional<Plan> Suggest(const Shape& shape, uint32_t n, Form form) const;
  [[nodiscard]] Plan Default(const Shape& shape, uint32_t n, Form form = Form::kHinted) const;

  // The plan with as many of its groups as fit. Empty if none does, or if it is not a legal plan.
  [[nodiscard]] std::optional<Plan> Fit(Plan plan) const;

  // Enough groups to keep the device busy, if memory were no object.
  [[nodiscard]] uint32_t BusyGroups(const Plan& plan) const;

  [[nodiscard]] uint32_t GroupsPerBuffer(const Plan& plan) const;
  // The sizes of the buffers that hold the plan's scratch memory.
  [[nodiscard]] std::vector<uint64_t> BufferSizes(const Plan& plan) const;

 private:
  [[nodiscard]] std::optional<Plan> DefaultForCpu(Plan plan) const;
  [[nodiscard]] std::optional<Plan> DefaultForGpu(Plan plan) const;
  [[nodiscard]] bool IsLegal(const Plan& plan) const;

  const Provider& provider_;
  uint64_t budget_;
  uint64_t group_limit_;
};

}  // namespace kiln::impl::post
