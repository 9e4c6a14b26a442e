#include "post/plan/plan.hpp"

#include <sstream>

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

}  // namespace kiln::impl::post
