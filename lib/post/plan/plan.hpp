// How a kernel is laid over a device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cl/post/shared.h"
#include "core/sizes.hpp"
#include "post/hash.hpp"
#include "post/plan/shapes.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl::post {

struct Plan {
  const Shape* shape = nullptr;
  Form form = Form::kHinted;
  uint32_t n = 0;
  uint32_t groups = 1;  // Work-groups, or host threads.

  // CPU shapes; see cpu.cl.
  uint32_t interleave = 1;
  uint32_t sets = 1;
  uint32_t prefetch_stages = 1;  // 1 or 2; see vector.cl.

  // GPU and CUDA shapes; see gpu.cl.
  uint32_t group_size = 1;
  uint32_t gap = 1;
  uint32_t steps_per_launch = 0;

  bool operator==(const Plan&) const = default;

  [[nodiscard]] uint32_t group_labels() const;
  // The labels in flight: one for each lane of scratch memory.
  [[nodiscard]] uint64_t wave() const { return uint64_t{groups} * group_labels(); }
  [[nodiscard]] uint64_t group_bytes() const {
    return kEntryBytes * DivideUp(n, gap) * group_labels();
  }
  [[nodiscard]] uint64_t scratch_bytes() const { return groups * group_bytes(); }
  // Of a GPU or CUDA shape's work-group.
  [[nodiscard]] uint32_t local_bytes() const {
    return group_size * (shape->lanes_per_label == 1 ? kLaneLocalBytes : kQuadLocalBytes);
  }
  [[nodiscard]] Variant variant() const { return {shape->name, form}; }
  [[nodiscard]] std::string Describe() const;

  // For the cache and for kiln-trial. Planner::Fit tells whether a parsed plan is legal.
  [[nodiscard]] std::string Text() const;
  static std::optional<Plan> Parse(const std::string& text);
};

// One thread of the host.
Plan LoneHostPlan(uint32_t n);

// Fits plans to one provider and one budget of scratch memory.
class Planner {
 public:
  // What has been found out about the device since it was listed.
  struct Findings {
    uint64_t free_memory = kUnlimited;
    uint64_t group_limit = kUnlimited;  // The kernels' own, which may be below the device's.
  };

  // A `memory_limit` of 0 leaves only the device's own.
  Planner(const Provider& provider, uint64_t memory_limit, const Findings& findings);
  Planner(const Provider& provider, uint64_t memory_limit)
      : Planner(provider, memory_limit, Findings{}) {}

  [[nodiscard]] uint64_t budget() const { return budget_; }

  // A sound choice without measuring. Fails with KILN_ERROR_OUT_OF_MEMORY if nothing fits.
  [[nodiscard]] Plan Default(const Shape& shape, uint32_t n, Form form = Form::kHinted) const;

  // The plan with as many of its groups as fit. Empty if none does, or if it is not a legal plan.
  [[nodiscard]] std::optional<Plan> Fit(Plan plan) const;

  // Enough groups to keep the device busy, if memory were no object.
  [[nodiscard]] uint32_t BusyGroups(const Plan& plan) const;

  [[nodiscard]] uint32_t GroupsPerBuffer(const Plan& plan) const;
  // Of the buffers that hold the plan's scratch memory.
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
