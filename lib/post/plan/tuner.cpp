#include "post/plan/tuner.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "post/checks/checked_engine.hpp"

namespace kiln::post {
namespace {

constexpr double kTrialSeconds = 0.4;
// No new trial starts after this.
constexpr double kTuningSeconds = 60;
// A challenger must win by more than noise, twice.
constexpr double kMargin = 1.02;

std::string CacheKey(const Context& context, const Planner& planner, uint32_t n) {
  const Provider& provider = context.provider();
  return fmt::format("{} N={} budget={} limit={} display={} cuda={} variant={}", kiln_version(), n,
                     planner.budget(), context.memory_limit(), provider.may_drive_display,
                     provider.cuda_device.has_value(), context.variant().Text());
}

// Improves a plan one setting at a time.
class Tuner {
 public:
  Tuner(const Context& context, const Planner& planner, const Plan& start, const Control& control)
      : context_(context), planner_(planner), control_(control), best_(start), tried_{start} {
    best_rate_ = Measure(start);
  }

  [[nodiscard]] const Plan& best() const { return best_; }

  void TuneCpu() {
    const auto interleaves =
        best_.shape->is_in_words() ? std::vector{1U, 2U} : std::vector{2U, 3U, 4U};
    for (const uint32_t interleave : interleaves) Try(With(&Plan::interleave, interleave));
    for (const uint32_t sets : {2U, 3U, 4U}) Try(With(&Plan::sets, sets));
  }

  void TuneGpu() {
    for (const uint32_t size : {32U, 64U, 128U, 256U}) Try(Filled(With(&Plan::group_size, size)));
    const Plan full = Filled(best_);
    for (const uint32_t quarters : {2U, 3U, 6U, 8U}) {
      Try(With(&Plan::groups, full.groups * quarters / 4));
    }
    TuneLaunchLength();
  }

  // Shapes differ in the gap that suits them, so the two are tried together.
  void TryShape(const Shape& shape) {
    Plan plan;
    try {
      plan = planner_.Default(shape, best_.n, best_.form);
    } catch (const Failure&) {
      return;  // It does not fit.
    }
    Try(plan);
    if (shape.kind == ShapeKind::kCpu) return;
    for (plan.gap_log2 = 0; plan.gap_log2 <= 2; ++plan.gap_log2) Try(Filled(plan));
  }

 private:
  [[nodiscard]] Plan With(uint32_t Plan::* setting, uint32_t value) const {
    Plan plan = best_;
    plan.*setting = value;
    return plan;
  }

  [[nodiscard]] Plan Filled(Plan plan) const {
    plan.groups = planner_.BusyGroups(plan);
    return planner_.Fit(plan).value_or(plan);
  }

  // Longer launches are never slower, but a screen freezes for as long as one lasts.
  void TuneLaunchLength() {
    const double longest = context_.provider().may_drive_display ? 0.05 : 0.25;
    // Mesa's llvmpipe silently ends a kernel's loops after 65535 iterations in all.
    const double most_steps = std::min(best_.n, 8192U >> best_.gap_log2);
    // The second loop takes the larger part of a wave's time.
    const double step_seconds = static_cast<double>(best_.wave()) / best_rate_ / best_.n;
    const double fewest_steps = 1U << best_.gap_log2;
    const auto steps =
        static_cast<uint32_t>(std::max(fewest_steps, std::min(longest / step_seconds, most_steps)));
    const Plan plan = With(&Plan::steps_per_launch, std::bit_floor(steps));
    if (plan != best_ && MeasureOrZero(plan) > 0) best_ = plan;
  }

  void Try(const Plan& wanted) {
    const std::optional<Plan> plan = planner_.Fit(wanted);
    if (!plan || std::ranges::count(tried_, *plan) != 0 || clock_.seconds() > kTuningSeconds)
      return;
    tried_.push_back(*plan);
    if (MeasureOrZero(*plan) < kMargin * best_rate_) return;
    best_rate_ = Measure(best_);
    const double rate = MeasureOrZero(*plan);
    if (rate < kMargin * best_rate_) return;
    best_ = *plan;
    best_rate_ = rate;
  }

  // A plan that cannot be built, does not fit after all, or is wrong simply loses.
  double MeasureOrZero(const Plan& plan) {
    try {
      return Measure(plan);
    } catch (const Failure& failure) {
      if (failure.status() == KILN_ERROR_CANCELLED) throw;
      context_.log()(KILN_LOG_WARNING, "rejected {}: {}", plan.Describe(), failure.what());
      return 0;
    }
  }

  double Measure(const Plan& plan) { return MeasurePlan(context_, plan, control_); }

  const Context& context_;
  const Planner& planner_;
  const Control& control_;
  Plan best_;
  double best_rate_ = 0;
  std::vector<Plan> tried_;
  Stopwatch clock_;
};

}  // namespace

std::optional<Plan> LoadTunedPlan(const Context& context, const Planner& planner, uint32_t n) {
  const auto stored = context.cache().Load("post-plan", {CacheKey(context, planner, n)});
  const std::optional<Plan> plan = stored ? Plan::Parse(*stored) : std::nullopt;
  return plan && plan->n == n ? planner.Fit(*plan) : std::nullopt;
}

void StoreTunedPlan(const Context& context, const Planner& planner, const Plan& plan) {
  context.cache().Store("post-plan", {CacheKey(context, planner, plan.n)}, plan.Text());
}

double MeasurePlan(const Context& context, const Plan& plan, const Control& control) {
  // A throttle or a pause inside a trial would spoil its timing.
  const Control full_speed(&control, Control::Inherit::kCancellation);
  CheckedEngine engine(context, plan, control);
  Request request;
  request.n = plan.n;
  request.all_or_nothing = true;
  Stopwatch stopwatch;
  double seconds = 0;
  // Up to the last batch: in so short a run, the closing audit would count against large waves.
  request.progress = [&](uint64_t /*done*/) { seconds = stopwatch.seconds(); };
  double rate = engine.labels_per_second();
  // The first run only finds the right length, unless one wave is long enough.
  while (seconds < kTrialSeconds / 2) {
    const double waves = kTrialSeconds * rate / static_cast<double>(plan.wave());
    request.count = (static_cast<uint64_t>(waves) + 1) * plan.wave();
    control.Rest(0);
    stopwatch = {};
    for (Outcome outcome; outcome.computed < request.count;) {
      engine.Advance(request, full_speed, outcome);
    }
    rate = static_cast<double>(request.count) / seconds;
  }
  control.Rest(kTrialSeconds);
  context.log()(KILN_LOG_DEBUG, "trial: {:.0f} labels/s with {}", rate, plan.Describe());
  return rate;
}

Plan Tune(const Context& context, const Planner& planner, const Plan& start,
          const Control& control) {
  if (start.shape->kind == ShapeKind::kHost) return start;
  const auto is_for_cpus = [](const Shape& shape) { return shape.kind == ShapeKind::kCpu; };
  Tuner tuner(context, planner, start, control);
  for (const Shape* shape : CandidateShapes(context.provider(), context.variant().shape)) {
    if (is_for_cpus(*shape) == is_for_cpus(*start.shape)) tuner.TryShape(*shape);
  }
  if (start.shape->kind == ShapeKind::kCpu) {
    tuner.TuneCpu();
  } else {
    tuner.TuneGpu();
  }
  return tuner.best();
}

}  // namespace kiln::post
