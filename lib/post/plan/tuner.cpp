#include "post/plan/tuner.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "runtime/devices/vendors.hpp"
#include "runtime/faults/hang.hpp"

namespace kiln::impl::post {
namespace {

constexpr double kTrialSeconds = 0.4;
// A challenger must win by more than noise, twice.
constexpr double kMargin = 1.02;

double TimeEngine(const Context& context, CheckedEngine& engine, const Control& control) {
  const Plan& plan = engine.plan();
  // A throttle or a pause inside a trial would spoil its timing.
  const Control full_speed(&control, Control::Inherit::kCancellation);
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

// Two stages of prefetch pay only with enough labels in flight, so these change together.
Plan ForFarMemory(Plan plan) {
  plan.prefetch_stages = 2;
  plan.sets = 4;
  if (!plan.shape->is_in_words()) plan.interleave = std::max(plan.interleave, 3U);
  return plan;
}

// Improves a plan one setting at a time.
class Tuner {
 public:
  Tuner(const TuningRun& run, Tuning so_far)
      : run_(run), planner_(run.planner), best_(so_far.best), tried_(std::move(so_far.tried)) {
    if (tried_.empty()) tried_.push_back(best_);
    best_rate_ = Measure(best_);
  }

  [[nodiscard]] Tuning result() const {
    return {.best = best_,
            .labels_per_second = best_rate_,
            .is_finished = !is_cut_short_,
            .tried = tried_};
  }

  void TuneCpu() {
    Try(ForFarMemory(best_));
    // A block of words takes 16 registers, which is all that AVX2 has.
    const auto of_words = best_.shape->vector_width == 16 ? std::vector{1U, 2U} : std::vector{1U};
    const auto interleaves = best_.shape->is_in_words() ? of_words : std::vector{2U, 3U, 4U};
    for (const uint32_t interleave : interleaves) Try(With(&Plan::interleave, interleave));
    for (const uint32_t sets : {2U, 3U, 4U}) Try(With(&Plan::sets, sets));
    for (const uint32_t stages : {1U, 2U}) Try(With(&Plan::prefetch_stages, stages));
  }

  void TuneGpu() {
    for (const uint32_t size : {32U, 64U, 128U, 256U}) Try(Filled(With(&Plan::group_size, size)));
    const Plan full = Filled(best_);
    for (const uint32_t quarters : {2U, 3U, 6U, 8U}) {
      Try(With(&Plan::groups, full.groups * quarters / 4));
    }
    // A compute unit's four schedulers are balanced if each has as many warps.
    const Provider& provider = run_.context.provider();
    const uint32_t even = provider.compute_units *
                          std::max(1U, 4 * VendorOf(provider).lockstep_items / best_.group_size);
    Try(With(&Plan::groups, best_.groups / even * even));
    if (!is_cut_short_) TuneLaunchLength();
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
    for (plan.gap = 1; plan.gap <= 8; ++plan.gap) {
      Plan filled = Filled(plan);
      Try(filled);
      // Four lanes to a label leave memory for more work-items than a unit usually wants.
      const uint32_t wanted = planner_.BusyGroups(plan) * (shape.lanes_per_label > 1 ? 2 : 1);
      filled.groups = wanted;
      Try(filled);
      // Beyond 4, go on only while memory is the limit and the widest gap wins.
      const std::optional<Plan> fitted = planner_.Fit(filled);
      const bool is_limit = !fitted || fitted->groups < wanted;
      if (plan.gap >= 4 && (!is_limit || best_.gap < plan.gap)) break;
    }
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
    const double longest = run_.context.provider().may_drive_display ? 0.05 : 0.25;
    // Launches beyond this length gain nothing.
    const double most_steps = std::min(best_.n, 8192U / best_.gap);
    // The second loop takes the larger part of a wave's time.
    const double step_seconds = static_cast<double>(best_.wave()) / best_rate_ / best_.n;
    const double fewest_steps = std::bit_ceil(best_.gap);
    const auto steps =
        static_cast<uint32_t>(std::max(fewest_steps, std::min(longest / step_seconds, most_steps)));
    const Plan plan = With(&Plan::steps_per_launch, std::bit_floor(steps));
    if (plan != best_ && MeasureOrZero(plan) > 0) best_ = plan;
  }

  void Try(const Plan& wanted) {
    const std::optional<Plan> plan = planner_.Fit(wanted);
    if (!plan || std::ranges::count(tried_, *plan) != 0) return;
    is_cut_short_ = clock_.seconds() > run_.seconds && has_tried_one_;
    if (is_cut_short_) return;
    has_tried_one_ = true;
    tried_.push_back(*plan);
    if (MeasureOrZero(*plan) < kMargin * best_rate_) return;
    best_rate_ = Measure(best_);
    const double rate = MeasureOrZero(*plan);
    if (rate < kMargin * best_rate_) return;
    best_ = *plan;
    best_rate_ = rate;
  }

  // A plan that cannot be built, or does not fit after all, simply loses. A wrong answer also
  // counts against the device, since another plan might only hide bad hardware.
  double MeasureOrZero(const Plan& plan) {
    try {
      return Measure(plan);
    } catch (const Failure& failure) {
      if (failure.status() == KILN_ERROR_CANCELLED || IsHang(failure)) throw;
      scratch_ = std::make_shared<Scratch>(planner_.budget());  // The failure may have spoilt it.
      run_.context.log()(KILN_LOG_WARNING, "rejected {}: {}", plan.Describe(), failure.what());
      if (failure.status() == KILN_ERROR_DEVICE) run_.context.health().CountFault(failure.what());
      run_.context.health().RequireInService();
      return 0;
    }
  }

  double Measure(const Plan& plan) {
    run_.starter.Begin(plan, {.trial_scratch = scratch_});
    return TimeEngine(run_.context, *run_.starter.Await(run_.control), run_.control);
  }

  const TuningRun& run_;
  const Planner& planner_;
  std::shared_ptr<Scratch> scratch_ = std::make_shared<Scratch>(planner_.budget());
  Plan best_;
  double best_rate_ = 0;
  std::vector<Plan> tried_;
  Stopwatch clock_;
  bool has_tried_one_ = false;  // Every search gains something, however slow the device.
  bool is_cut_short_ = false;
};

}  // namespace

double MeasurePlan(const Context& context, const Plan& plan, const Control& control) {
  CheckedEngine engine(context, plan, control);
  return TimeEngine(context, engine, control);
}

Tuning Tune(const TuningRun& run, Tuning so_far) {
  const Shape& first = *so_far.best.shape;
  if (first.kind == ShapeKind::kHost) return {.best = so_far.best, .is_finished = true};
  const auto is_for_cpus = [](const Shape& shape) { return shape.kind == ShapeKind::kCpu; };
  Tuner tuner(run, std::move(so_far));
  for (const Shape* shape : CandidateShapes(run.context.provider(), run.context.variant().shape)) {
    // A driver may prefer half of the processor's widest vector, but not less than 256 bits.
    const bool is_too_narrow = shape->vector_width < std::min(8U, first.vector_width);
    if (is_for_cpus(*shape) == is_for_cpus(first) && !is_too_narrow) tuner.TryShape(*shape);
  }
  if (is_for_cpus(first)) {
    tuner.TuneCpu();
  } else {
    tuner.TuneGpu();
  }
  return tuner.result();
}

}  // namespace kiln::impl::post
