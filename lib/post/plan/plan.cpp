#include "post/plan/plan.hpp"

#include <fmt/core.h>

#include <sstream>

#include "cl/embedded.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace kiln::impl::post {

uint32_t Plan::group_labels() const {
  return is_for_gpu() ? gpu().group_size / shape->lanes_per_label
                      : shape->vector_labels * cpu().interleave * cpu().sets;
}

std::array<const char*, 2> Plan::loop_kernels() const {
  if (shape->lanes_per_label != 1) return {"fill_quad", "lookup_quad"};
  if (!gpu().is_lean) return {"fill_lane", "lookup_lane"};
  return {"fill_lane", gap() == 1 ? "lookup_gapless" : "lookup_lean"};
}

std::string Plan::Describe() const {
  std::string common = fmt::format("{} at N={}, {} labels in {}", variant().Text(), n, wave(),
                                   ByteSize(scratch_bytes()));
  if (shape->kind == ShapeKind::kHost) return common;
  if (is_for_gpu()) {
    return fmt::format("{}, groups of {}, gap {}, {} steps a launch{}", common, gpu().group_size,
                       gpu().gap, gpu().steps_per_launch, gpu().is_lean ? ", lean loop" : "");
  }
  return fmt::format("{}, {} sets of {} blocks{}", common, cpu().sets, cpu().interleave,
                     cpu().prefetch_stages == 2 ? ", prefetched through L2" : "");
}

// The shape tells which kind of settings follows.
std::string Plan::Text() const {
  const std::string common = fmt::format("{} {} {}", variant().Text(), n, groups);
  if (is_for_gpu()) {
    const auto& [group_size, gap, steps, is_lean] = gpu();
    return fmt::format("{} {} {} {} {:d}\n", common, group_size, gap, steps, is_lean);
  }
  const auto& [interleave, sets, prefetch_stages] = cpu();
  return fmt::format("{} {} {} {}\n", common, interleave, sets, prefetch_stages);
}

std::optional<Plan> Plan::Parse(const std::string& line) {
  std::istringstream fields(line);
  std::string name;
  fields >> name;
  const Variant variant = Variant::Parse(name);
  Plan plan{.shape = ShapeNamed(variant.shape), .form = variant.form};
  if (plan.shape == nullptr) return std::nullopt;
  fields >> plan.n >> plan.groups;
  if (plan.shape->is_for_gpu()) {
    auto& [group_size, gap, steps, is_lean] = plan.settings.emplace<GpuPlan>();
    fields >> group_size >> gap >> steps >> is_lean;
  } else {
    auto& [interleave, sets, prefetch_stages] = plan.cpu();
    fields >> interleave >> sets >> prefetch_stages;
  }
  return !fields.fail() && fields.eof() ? std::optional(plan) : std::nullopt;
}

// N, the gap and the launch length are arguments, so that one build serves them all.
ProgramSpec SpecOf(const Provider& provider, const Plan& plan) {
  const Shape& shape = *plan.shape;
  if (shape.kind == ShapeKind::kCuda) return {kFamilyName, plan.variant(), embedded::post_cuda, ""};
  const size_t buffers = Planner(provider, 0).BufferSizes(plan).size();
  std::string defines = fmt::format("-DHASH_LANES={} -DBUFFER_EIGHTS={} -DBUFFER_ONES={}",
                                    shape.hash_lanes(), buffers / 8, buffers % 8);
  std::string_view source;
  if (shape.kind == ShapeKind::kCpu) {
    defines += fmt::format(" -DVECTOR_WIDTH={} -DINTERLEAVE={} -DSETS={} -DPREFETCH_STAGES={}",
                           shape.vector_width, plan.cpu().interleave, plan.cpu().sets,
                           plan.cpu().prefetch_stages);
    source = shape.is_in_words() ? embedded::romix_words : embedded::romix_rows;
  } else {
    defines += fmt::format(" -DGROUP_LABELS={}", plan.group_labels());
    source = shape.lanes_per_label == 1 ? embedded::romix_lane : embedded::romix_quad;
  }
  const Needs needs = shape.lanes_per_label == 1 ? Needs::kNothing : Needs::kShuffles;
  return {kFamilyName, plan.variant(), source, BuildOptions(provider, plan.form, defines, needs)};
}

}  // namespace kiln::impl::post
