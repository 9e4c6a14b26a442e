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

std::string Plan::Describe() const {
  std::string common = fmt::format("{} at N={}, {} labels in {}", variant().Text(), n, wave(),
                                   ByteSize(scratch_bytes()));
  if (shape->kind == ShapeKind::kHost) return common;
  if (is_for_gpu()) {
    return fmt::format("{}, groups of {}, gap {}, {} steps a launch", common, gpu().group_size,
                       gpu().gap, gpu().steps_per_launch);
  }
  return fmt::format("{}, {} sets of {} blocks{}", common, cpu().sets, cpu().interleave,
                     cpu().prefetch_stages == 2 ? ", prefetched through L2" : "");
}

// Both kinds of settings are three numbers, and the shape tells which kind they are.
std::string Plan::Text() const {
  const auto line = [&](const auto& three) {
    const auto& [a, b, c] = three;
    return fmt::format("{} {} {} {} {} {}\n", variant().Text(), n, groups, a, b, c);
  };
  return std::visit(line, settings);
}

std::optional<Plan> Plan::Parse(const std::string& line) {
  std::istringstream fields(line);
  std::string name;
  fields >> name;
  const Variant variant = Variant::Parse(name);
  Plan plan{.shape = ShapeNamed(variant.shape), .form = variant.form};
  if (plan.shape == nullptr) return std::nullopt;
  if (plan.shape->is_for_gpu()) plan.settings = GpuPlan{};
  const auto read = [&](auto& three) {
    auto& [a, b, c] = three;
    fields >> plan.n >> plan.groups >> a >> b >> c;
  };
  std::visit(read, plan.settings);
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
