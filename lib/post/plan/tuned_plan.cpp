#include <fmt/core.h>

#include <sstream>

#include "post/plan/tuner.hpp"

namespace kiln::impl::post {
namespace {

std::string CacheKey(const Context& context, const Planner& planner, uint32_t n) {
  const Provider& provider = context.provider();
  return fmt::format("{} N={} budget={} limit={} display={} cuda={} variant={}", kiln_version(), n,
                     planner.budget(), context.memory_limit(), provider.may_drive_display,
                     provider.cuda_device.has_value(), context.variant().Text());
}

}  // namespace

// An entry has a line with the rate and whether the search is finished, a line for the best plan,
// and one for each plan that was tried.
std::optional<TunedPlan> LoadTunedPlan(const Context& context, const Planner& planner, uint32_t n) {
  std::istringstream lines(
      context.cache().Load("post-plan", {CacheKey(context, planner, n)}).value_or(""));
  uint64_t millilabels_per_second = 0;
  bool is_finished = false;
  lines >> millilabels_per_second >> is_finished >> std::ws;
  std::vector<Plan> plans;
  for (std::string line; std::getline(lines, line);) {
    const std::optional<Plan> plan = Plan::Parse(line);
    if (!plan || plan->n != n) return std::nullopt;
    plans.push_back(*plan);
  }
  const std::optional<Plan> best = plans.empty() ? std::nullopt : planner.Fit(plans.front());
  if (!best) return std::nullopt;
  return TunedPlan{.best = *best,
                   .labels_per_second = static_cast<double>(millilabels_per_second) / 1000,
                   .is_finished = is_finished,
                   .tried = {plans.begin() + 1, plans.end()}};
}

void StoreTunedPlan(const Context& context, const Planner& planner, const TunedPlan& tuned) {
  std::string text = fmt::format("{:.0f} {:d}\n{}", 1000 * tuned.labels_per_second,
                                 tuned.is_finished, tuned.best.Text());
  for (const Plan& plan : tuned.tried) text += plan.Text();
  context.cache().Store("post-plan", {CacheKey(context, planner, tuned.best.n)}, text);
}

}  // namespace kiln::impl::post
