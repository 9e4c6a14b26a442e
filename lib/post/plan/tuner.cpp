#include "post/plan/tuner.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "post/checks/checked_engine.hpp"
#include "runtime/backend.hpp"
#include "runtime/devices/vendors.hpp"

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
  // The timing ends with the last batch. In so short a run, the closing wave of known answers would
  // count against large waves.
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
  CpuPlan& cpu = plan.cpu();
  cpu.prefetch_stages = 2;
  cpu.sets = 4;
  if (!plan.shape->is_in_words()) cpu.interleave = std::max(cpu.interleave, 3U);
  return plan;
}

// Improves a plan one setting at a time.
class Tuner {
 public:
  Tuner(const TuningRun& run, TunedPlan so_far)
      : run_(run), planner_(run.planner), best_(so_far.best), tried_(std::move(so_far.tried)) {
    if (tried_.empty()) tried_.push_back(best_);
    best_rate_ = Measure(best_);
  }

  [[nodiscard]] TunedPlan result() const {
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
    for (const uint32_t interleave : interleaves) Try(With(&CpuPlan::interleave, interleave));
    for (const uint32_t sets : {2U, 3U, 4U}) Try(With(&CpuPlan::sets, sets));
    for (const uint32_t stages : {1U, 2U}) Try(With(&CpuPlan::prefetch_stages, stages));
  }

  void TuneGpu() {
    for (const uint32_t size : {32U, 64U, 128U, 256U})
      Try(Filled(With(&GpuPlan::group_size, size)));
    const Plan full = Filled(best_);
    for (const uint32_t quarters : {2U, 3U, 6U, 8U}) {
      Try(WithGroups(full.groups * quarters / 4));
    }
    // A compute unit's four schedulers are balanced if each has as many warps.
    const Provider& provider = run_.context.provider();
    const uint32_t even = provider.compute_units *
                          std::max(1U, 4 * VendorOf(provider).lockstep_items / best_.group_size());
    Try(WithGroups(best_.groups / even * even));
    TryBothLoops(best_);
    if (!is_cut_short_) TuneLaunchLength();
  }

  void TryDefaultOf(const Shape& shape) {
    const std::optional<Plan> plan = planner_.Suggest(shape, best_.n, best_.form);
    if (plan) TryBothLoops(*plan);
  }

  // Shapes and loops differ in the gap that suits them, so all three are tried together.
  void TryGapsOf(const Shape& shape) {
    const std::optional<Plan> suggested = planner_.Suggest(shape, best_.n, best_.form);
    if (!suggested) return;
    Plan plan = *suggested;
    for (uint32_t gap = 1; gap <= 8; ++gap) {
      plan.gpu().gap = gap;
      Plan filled = Filled(plan);
      TryBothLoops(filled);
      // Four lanes to a label leave memory for more work-items than a unit usually wants.
      const uint32_t wanted = planner_.BusyGroups(plan) * (shape.lanes_per_label > 1 ? 2 : 1);
      filled.groups = wanted;
      Try(filled);
      // Beyond 4, go on only while memory is the limit and the widest gap wins.
      const std::optional<Plan> fitted = planner_.Fit(filled);
      const bool is_limit = !fitted || fitted->groups < wanted;
      if (gap >= 4 && (!is_limit || best_.gap() < gap)) break;
    }
  }

 private:
  template <typename Settings>
  [[nodiscard]] Plan With(uint32_t Settings::* setting, uint32_t value) const {
    Plan plan = best_;
    std::get<Settings>(plan.settings).*setting = value;
    return plan;
  }

  [[nodiscard]] Plan WithGroups(uint32_t groups) const {
    Plan plan = best_;
    plan.groups = groups;
    return plan;
  }

  [[nodiscard]] Plan Filled(Plan plan) const {
    plan.groups = planner_.BusyGroups(plan);
    return planner_.Fit(plan).value_or(plan);
  }

  // Longer launches are never slower, but a screen freezes for as long as one lasts.
  void TuneLaunchLength() {
    const double longest = run_.context.provider().may_drive_display ? 0.05 : 0.25;
    const double most_steps = std::min(best_.n, kMostStepsOfALaunch / best_.gap());
    // The second loop takes the larger part of a wave's time.
    const double step_seconds = static_cast<double>(best_.wave()) / best_rate_ / best_.n;
    const double fewest_steps = std::bit_ceil(best_.gap());
    const auto steps =
        static_cast<uint32_t>(std::max(fewest_steps, std::min(longest / step_seconds, most_steps)));
    const Plan plan = With(&GpuPlan::steps_per_launch, std::bit_floor(steps));
    if (plan != best_ && MeasureOrZero(plan) > 0) best_ = plan;
  }

  void TryBothLoops(Plan plan) {
    Try(plan);
    if (!plan.is_for_gpu()) return;
    plan.gpu().is_lean = !plan.gpu().is_lean;
    Try(plan);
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
      run_.context.health().Count(failure);
      run_.context.health().RequireInService();
      return 0;
    }
  }

  double Measure(const Plan& plan) {
    // The job owns all that it uses, since it may outlive a cancelled search.
    const auto engine = std::make_shared<std::unique_ptr<CheckedEngine>>();
    run_.starter.Run(run_.control, [&context = run_.context, engine, plan,
                                    scratch = scratch_](const Control& control) {
      *engine = std::make_unique<CheckedEngine>(context, plan, control,
                                                EngineOptions{.trial_scratch = scratch});
    });
    return TimeEngine(run_.context, **engine, run_.control);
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

TunedPlan Tune(const TuningRun& run, TunedPlan so_far) {
  const Shape& first = *so_far.best.shape;
  Tuner tuner(run, std::move(so_far));
  std::vector<const Shape*> shapes =
      CandidateShapes(run.context.provider(), run.context.variant().shape);
  std::erase_if(shapes, [&](const Shape* shape) {
    // A driver may prefer half of the processor's widest vector, but not less than 256 bits.
    const bool is_too_narrow = shape->vector_width < std::min(8U, first.vector_width);
    return shape->is_for_gpu() != first.is_for_gpu() || is_too_narrow;
  });
  for (const Shape* shape : shapes) tuner.TryDefaultOf(*shape);
  if (first.is_for_gpu()) {
    for (const Shape* shape : shapes) tuner.TryGapsOf(*shape);
    tuner.TuneGpu();
  } else {
    tuner.TuneCpu();
  }
  return tuner.result();
}

}  // namespace kiln::impl::post
