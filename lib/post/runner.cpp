#include "post/runner.hpp"

#include "core/text.hpp"
#include "post/plan/program_order.hpp"
#include "post/plan/tuner.hpp"
#include "runtime/driver_life.hpp"
#include "runtime/drivers.hpp"

namespace kiln::post {
namespace {

// Tuning takes up to a minute. Waiting this long keeps starts quick and spares short jobs.
constexpr double kSecondsBeforeTuning = 300;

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
      const double rate = Ready(request.n, control).labels_per_second();
      if (wants_tuning_ && !AreCompilersGone() && rate > 0 &&
          labels_untuned_ > kSecondsBeforeTuning * rate)
        TuneAndLaunch(control);
      Outcome gained = outcome;
      Ready(request.n, control).Advance(request, control, gained);
      labels_untuned_ += static_cast<double>(gained.computed - outcome.computed);
      outcome = gained;
    });
    // A second fault gave up the tuned plan. Once that is forgiven, the next start takes it again.
    if (context_.health().CountCleanWork() > 1) engine_.reset();
  }
}

Labeler::Readiness Labeler::Prepare(uint32_t n, const Control& control) {
  const std::unique_lock lock = Lock(control);
  WithRecovery([&] { Ready(n, control); });
  return {plan_, engine_->stretch()};
}

Labeler::Readiness Labeler::Retune(uint32_t n, const Control& control) {
  const std::unique_lock lock = Lock(control);
  WithRecovery([&] {
    Ready(n, control);
    if (AreCompilersGone()) return;
    TuneAndLaunch(control);
    Ready(n, control);
  });
  return {plan_, engine_->stretch()};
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

Plan Labeler::ChoosePlan(uint32_t n) {
  if (AreCompilersGone()) {
    wants_tuning_ = false;
    return Planner(TheHost(), memory_limit_).Default(HostShape(), n, Form::kHinted);
  }
  const Planner planner(context_.provider(), memory_limit_);
  if (!fallback_)
    fallback_ = std::make_unique<Fallback>(ProgramOrder(context_.provider(), context_.variant()));
  const Shape& shape = ShapeOf(fallback_->current());
  // After a second fault, the tuned plan is itself a suspect.
  const bool trusted =
      context_.health().faults() < 2 && fallback_->is_at_first_choice() && !cached_plan_failed_;
  const std::optional<Plan> tuned = trusted ? LoadTunedPlan(context_, planner, n) : std::nullopt;
  plan_is_cached_ = tuned.has_value();
  wants_tuning_ = !tuned && shape.kind != ShapeKind::kHost;
  labels_untuned_ = 0;
  const Plan plan = tuned ? *tuned : planner.Default(shape, n, fallback_->current().form);
  context_.log()(KILN_LOG_INFO, "{}: {} plan: {}", context_.title(), tuned ? "cached" : "default",
                 plan.Describe());
  return plan;
}

CheckedEngine& Labeler::Ready(uint32_t n, const Control& control) {
  while (!engine_ || plan_.n != n) {
    if (!starting_.valid()) {
      lone_host_.reset();
      engine_.reset();
      plan_ = {};
      Launch(ChoosePlan(n));
    }
    control.WaitUntil(
        [&] { return starting_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    engine_ = starting_.get();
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
  // The thread goes on after a cancelled call has returned.
  auto at_work = std::make_shared<AtWork>();
  starting_ =
      std::async(std::launch::async, [this, plan, audited = largest_failed_audit_, at_work] {
        return std::make_unique<CheckedEngine>(context_, plan, closing_, audited);
      });
}

void Labeler::TuneAndLaunch(const Control& control) {
  engine_.reset();
  const Planner planner(context_.provider(), memory_limit_);
  const Plan plan =
      Tune(context_, planner, planner.Default(*plan_.shape, plan_.n, plan_.form), control);
  // A fallback's plan must not outlast the reason for it.
  if (fallback_->is_at_first_choice() && plan.shape->kind != ShapeKind::kHost)
    StoreTunedPlan(context_, planner, plan);
  wants_tuning_ = false;
  context_.log()(KILN_LOG_INFO, "{}: tuned to {}", context_.title(), plan.Describe());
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
  const bool is_shortage = failure.status() == KILN_ERROR_OUT_OF_MEMORY && !IsObstacle(failure);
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
  if (failure.status() != KILN_ERROR_OUT_OF_MEMORY || shortage_.empty() || IsObstacle(failure)) {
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

}  // namespace kiln::post
