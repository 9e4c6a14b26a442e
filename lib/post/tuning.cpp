#include "post/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "runtime/devices/drivers.hpp"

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

std::optional<Plan> Tuning::PlanFor(const Planner& planner, uint32_t n) {
  if (n != n_) {
    n_ = n;
    found_.reset();
    labels_ = 0;
    seconds_ = 0;
  }
  if (!found_ && trusts_cache_) {
    found_ = LoadTunedPlan(context_, planner, n);
    if (found_)
      context_.log()(KILN_LOG_INFO, "{}: cached plan: {}", context_.title(),
                     found_->best.Describe());
  }
  // After a second fault, the tuned plan is itself a suspect.
  return found_ && context_.health().faults() < 2 ? planner.Fit(found_->best) : std::nullopt;
}

void Tuning::Distrust() {
  found_.reset();
  trusts_cache_ = false;
}

void Tuning::Record(uint64_t labels, double seconds, double fastest) {
  constexpr unsigned kStretchesToBeSure = 3;
  labels_ += static_cast<double>(labels);
  seconds_ += seconds;
  // A slow processor is merely busy with other programs.
  if (!found_ || fastest == 0 || context_.provider().type == KILN_TYPE_CPU) return;
  slow_stretches_ = 2 * fastest < found_->labels_per_second ? slow_stretches_ + 1 : 0;
  if (slow_stretches_ != kStretchesToBeSure) return;
  context_.log()(KILN_LOG_WARNING,
                 "{}: it makes {:.0f} labels/s, and was tuned at {:.0f}; check its cooling, and "
                 "whether another program uses it or its memory",
                 context_.title(), fastest, found_->labels_per_second);
}

double Tuning::SecondsDue(const Plan& running, double rate, uint64_t labels_ahead) const {
  // A search takes half a minute to gain a tenth, which a shorter job would not win back.
  constexpr double kSecondsBeforeSearch = 300;
  // A processor has few candidates, so its first search is this short, and waits only as long.
  constexpr double kSecondsOfShortSearch = 10;
  const bool is_finished = found_ && found_->is_finished;
  if (is_finished || running.shape->kind == ShapeKind::kHost || AreCompilersGone() || rate == 0) {
    return 0;
  }
  // The clock alone would count pauses, and the labels alone would trust one slow batch's rate.
  const double worked = std::min(seconds_, labels_ / rate);
  const bool is_short = !found_ && !running.is_for_gpu() && context_.variant().Text().empty();
  if (is_short && worked > kSecondsOfShortSearch) return kSecondsOfShortSearch;
  // A GPU's first search comes once a stretch has shown the true rate, and so the job's length.
  const bool looks_ahead = !found_ && running.is_for_gpu() && labels_ != 0;
  const double ahead = looks_ahead ? static_cast<double>(labels_ahead) / rate : 0;
  return worked + ahead > kSecondsBeforeSearch ? kSecondsOfSearch : 0;
}

void Tuning::Search(const TuningRun& run, const Plan& running, bool stores) {
  const Planner& planner = run.planner;
  if (running.is_for_gpu()) context_.log()(KILN_LOG_INFO, "{}", kTuningNotice);
  const bool resumes = found_ && !found_->is_finished && planner.Fit(found_->best) == found_->best;
  const TunedPlan tuned =
      Tune(run, resumes ? *found_
                        : TunedPlan{.best = planner.Default(*running.shape, n_, running.form)});
  if (stores) StoreTunedPlan(context_, planner, tuned);
  found_ = tuned;
  labels_ = 0;
  seconds_ = 0;
  context_.log()(KILN_LOG_INFO, "{}: tuned to {}{}", context_.title(), tuned.best.Describe(),
                 tuned.is_finished ? "" : "; more is left to try");
}

}  // namespace kiln::impl::post
