#include "post/runner.hpp"

#include "core/text.hpp"
#include "post/plan/program_order.hpp"
#include "post/plan/tuner.hpp"
#include "runtime/devices/driver_life.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/devices/free_memory.hpp"
#include "runtime/faults/hang.hpp"

namespace kiln::impl::post {
namespace {

constexpr double kSecondsOfTuning = 60;
// Waiting this long keeps starts quick and spares short jobs.
constexpr double kSecondsBeforeTuning = 300;
// A processor has few candidates, so its first search is this short, and waits only as long.
constexpr double kSecondsOfShortTuning = 10;

}  // namespace

Labeler::Labeler(const Context& context)
    : context_(context), memory_limit_(context.memory_limit()) {}

void Labeler::Compute(const Request& request, const Control& control, Outcome& outcome) {
  const std::unique_lock lock = Lock(control);
  if (SuitsTheHost(request)) {
    if (!lone_host_ || lone_host_->plan().n != request.n) {
      lone_host_ = std::make_unique<CheckedEngine>(context_, LoneHostPlan(request.n), control);
    }
    lone_host_->Advance(request, control, outcome);
  }
  while (!CheckedEngine::IsComplete(request, outcome)) {
    WithRecovery([&] {
      TuneIfDue(Ready(request.n, control).labels_per_second(), control);
      CheckedEngine& engine = Ready(request.n, control);
      Outcome gained = outcome;
      const Stopwatch stopwatch;
      const double fastest = engine.Advance(request, control, gained);
      untuned_.seconds += stopwatch.seconds();
      untuned_.labels += static_cast<double>(gained.computed - outcome.computed);
      outcome = gained;
      KeepPace(fastest);
    });
    // A second fault gave up the tuned plan. Once that is forgiven, the next start takes it again.
    if (context_.health().CountCleanWork() > 1) engine_.reset();
  }
}

Labeler::Readiness Labeler::Prepare(uint32_t n, const Control& control) {
  const std::unique_lock lock = Lock(control);
  WithRecovery([&] { Ready(n, control); });
  return readiness();
}

Labeler::Readiness Labeler::Retune(uint32_t n, const Control& control) {
  const std::unique_lock lock = Lock(control);
  WithRecovery([&] {
    Ready(n, control);
    if (AreCompilersGone()) return;
    TuneAndLaunch(kSecondsOfTuning, control);
    Ready(n, control);
  });
  return readiness();
}

std::unique_lock<std::mutex> Labeler::Lock(const Control& control) {
  control.ThrowIfCancelled();
  std::unique_lock lock(mutex_, std::defer_lock);
  control.WaitUntil([&] { return lock.try_lock(); });
  return lock;
}

// Every batch has a label recomputed on the host, so for one label the device only adds latency.
bool Labeler::SuitsTheHost(const Request& request) const {
  const bool fits = memory_limit_ == 0 || LoneHostPlan(request.n).scratch_bytes() <= memory_limit_;
  return request.count == 1 && fits && context_.variant().Text().empty() &&
         !context_.health().is_dropped() && !context_.provider().is_host();
}

void Labeler::TuneIfDue(double rate, const Control& control) {
  if (!wants_tuning_ || AreCompilersGone() || rate == 0) return;
  // The clock alone would count pauses, and the labels alone would trust one slow batch's rate.
  const double worked = std::min(untuned_.seconds, untuned_.labels / rate);
  const bool is_short =
      !tuning_ && plan_.shape->kind == ShapeKind::kCpu && context_.variant().Text().empty();
  if (is_short && worked > kSecondsOfShortTuning) {
    TuneAndLaunch(kSecondsOfShortTuning, control);
  } else if (worked > kSecondsBeforeTuning) {
    TuneAndLaunch(kSecondsOfTuning, control);
  }
}

Labeler::Readiness Labeler::readiness() const {
  return {.plan = plan_,
          .stretch = engine_->stretch(),
          .labels_per_second = engine_->labels_per_second()};
}

Planner Labeler::NewPlanner() const {
  const Provider& provider = context_.provider();
  return {
      provider, memory_limit_, {.free_memory = FreeMemory(provider), .group_limit = group_limit_}};
}

Plan Labeler::ChoosePlan(uint32_t n) {
  pace_ = Pace();
  if (AreCompilersGone()) {
    wants_tuning_ = false;
    return Planner(TheHost(), memory_limit_).Default(HostShape(), n, Form::kHinted);
  }
  const Planner planner = NewPlanner();
  if (!fallback_)
    fallback_ = std::make_unique<Fallback>(ProgramOrder(context_.provider(), context_.variant()));
  const Shape& shape = ShapeOf(fallback_->current());
  // After a second fault, the tuned plan is itself a suspect.
  const bool trusted =
      context_.health().faults() < 2 && fallback_->is_at_first_choice() && !cached_plan_failed_;
  tuning_ = trusted ? LoadTuning(context_, planner, n) : std::nullopt;
  plan_is_cached_ = tuning_.has_value();
  wants_tuning_ = !(tuning_ && tuning_->is_finished) && shape.kind != ShapeKind::kHost;
  untuned_ = {};
  if (tuning_) pace_ = Pace(tuning_->labels_per_second);
  const Plan plan = tuning_ ? tuning_->best : planner.Default(shape, n, fallback_->current().form);
  context_.log()(KILN_LOG_INFO, "{}: {} plan: {}", context_.title(), tuning_ ? "cached" : "default",
                 plan.Describe());
  return plan;
}

CheckedEngine& Labeler::Ready(uint32_t n, const Control& control) {
  while (!engine_ || plan_.n != n) {
    if (!starter_.is_starting()) {
      trials_.Discard(control);
      lone_host_.reset();
      engine_.reset();
      plan_ = {};
      Launch(ChoosePlan(n));
    }
    engine_ = starter_.Await(control);
    proven_n_ = plan_.n;
    largest_failed_audit_ = 0;
    if (fallback_ && fallback_->BlamesDevice()) {
      context_.health().CountFault("it failed a first audit and then passed it");
    }
  }
  return *engine_;
}

void Labeler::Launch(const Plan& plan) {
  plan_ = plan;
  starter_.Begin(plan, {.fewest_audited = largest_failed_audit_});
}

void Labeler::TuneAndLaunch(double seconds, const Control& control) {
  engine_.reset();
  const Planner planner = NewPlanner();
  const bool resumes =
      tuning_ && !tuning_->is_finished && planner.Fit(tuning_->best) == tuning_->best;
  const Tuning tuning =
      Tune({.context = context_,
            .planner = planner,
            .starter = trials_,
            .control = control,
            .seconds = seconds},
           resumes ? *tuning_ : Tuning{.best = planner.Default(*plan_.shape, plan_.n, plan_.form)});
  // A fallback's plan must not outlast the reason for it.
  if (fallback_->is_at_first_choice() && tuning.best.shape->kind != ShapeKind::kHost) {
    StoreTuning(context_, planner, tuning);
  }
  tuning_ = tuning;
  pace_ = Pace(tuning.labels_per_second);
  wants_tuning_ = !tuning.is_finished;
  untuned_ = {};
  context_.log()(KILN_LOG_INFO, "{}: tuned to {}{}", context_.title(), tuning.best.Describe(),
                 tuning.is_finished ? "" : "; more is left to try");
  Launch(tuning.best);
}

// A slow CPU is busy with other programs, and less scratch would not help it.
void Labeler::KeepPace(double rate) {
  if (!tuning_ || context_.provider().type == KILN_TYPE_CPU) return;
  const Pace::Advice advice = pace_.Observe(rate);
  if (advice == Pace::Advice::kCarryOn) return;
  Plan plan = tuning_->best;
  if (advice == Pace::Advice::kShrink) plan.groups = std::max(1U, plan_.groups * 3 / 4);
  context_.log()(
      KILN_LOG_WARNING, "{}: it makes {:.0f} labels/s, and was tuned at {:.0f}; {} {}",
      context_.title(), rate, pace_.tuned_rate(),
      advice == Pace::Advice::kShrink
          ? "another program may need its memory, so going on in"
          : "less memory did not help, so check its cooling and its other users. Back to",
      ByteSize(plan.scratch_bytes()));
  engine_.reset();
  Launch(plan);
}

void Labeler::WithRecovery(const std::function<void()>& work) {
  shortage_.clear();
  while (true) {
    context_.health().RequireInService();
    try {
      work();
      return;
    } catch (const Failure& failure) {
      if (failure.status() == KILN_ERROR_CANCELLED) throw;
      Recover(failure);
    }
  }
}

void Labeler::Recover(const Failure& failure) {
  if (IsHang(failure)) {
    RecoverFromHang(failure);
    return;
  }
  // Each time lowers the limit, so this ends.
  const auto* const too_large = dynamic_cast<const GroupTooLarge*>(&failure);
  if (too_large != nullptr && too_large->limit >= plan_.shape->lanes_per_label) {
    group_limit_ = too_large->limit;
    context_.log()(KILN_LOG_INFO, "{}: {}", context_.title(), failure.what());
    return;
  }
  const bool is_shortage =
      failure.status() == KILN_ERROR_OUT_OF_MEMORY && !IsEnvironmentError(failure);
  if (plan_.shape == nullptr || !fallback_ || (!is_shortage && !MayBeTheProgram(failure)))
    GiveUp(failure);

  const bool had_started = std::exchange(engine_, nullptr) != nullptr;
  if (is_shortage) shortage_ = failure.what();
  if (is_shortage && !had_started) {
    memory_limit_ = std::max<uint64_t>(1, plan_.scratch_bytes() / 4 * 3);
    Warn(failure, "retrying within " + ByteSize(memory_limit_));
  } else if (is_shortage || (failure.status() == KILN_ERROR_DEVICE && proven_n_ == plan_.n)) {
    // NVIDIA's driver also reports a crashed kernel as a shortage. A real one shows at the next
    // start.
    CountFault(failure);
  } else if (fallback_->GrantsSecondTry(failure)) {
    largest_failed_audit_ = std::max(largest_failed_audit_, plan_.wave());
    Warn(failure, "restarting it and repeating the work");
  } else {
    TryAnotherProgram(failure);
  }
}

// A hung engine's scratch is never freed, so there is one more try at most. With CUDA there is
// none, since every connection shares the context that is stuck.
void Labeler::RecoverFromHang(const Failure& failure) {
  engine_.reset();
  const bool had_hung = std::exchange(has_hung_, true);
  if (had_hung || plan_.shape->kind == ShapeKind::kCuda) context_.health().Drop(failure.what());
  CountFault(failure);
}

void Labeler::TryAnotherProgram(const Failure& failure) {
  proven_n_ = 0;
  if (plan_is_cached_) {
    cached_plan_failed_ = true;
    fallback_->Record(failure);
  } else if (!fallback_->Advance(failure)) {
    const Failure summary = fallback_->Summary();
    if (summary.status() != KILN_ERROR_DEVICE) GiveUp(summary);
    context_.health().Drop(summary.what());
  }
  Warn(failure, context_.health().is_dropped() ? "giving it up" : "trying another kernel");
}

void Labeler::CountFault(const Failure& failure) {
  context_.health().CountFault(failure.what());
  Warn(failure,
       context_.health().is_dropped() ? "giving it up" : "restarting it and repeating the work");
}

void Labeler::GiveUp(const Failure& failure) {
  // Whatever comes next may be smaller, or find things mended.
  memory_limit_ = context_.memory_limit();
  fallback_.reset();
  cached_plan_failed_ = false;
  if (failure.status() != KILN_ERROR_OUT_OF_MEMORY || shortage_.empty() ||
      IsEnvironmentError(failure)) {
    Fail(failure.status(), "{}: {}", context_.title(), failure.what());
  }
  Fail(failure.status(),
       "{}: {}, however little memory Kiln asks for. Close other programs that use it; if it was "
       "lost, restart the driver",
       context_.title(), shortage_);
}

void Labeler::Warn(const Failure& failure, const std::string& response) const {
  context_.log()(KILN_LOG_WARNING, "{}: {}; {}", context_.title(), failure.what(), response);
}

}  // namespace kiln::impl::post
