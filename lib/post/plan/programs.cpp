#include <fmt/core.h>

#include "cl/embedded.hpp"
#include "post/plan/plan.hpp"

namespace kiln::impl::post {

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
