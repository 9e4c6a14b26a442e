#include "post/recovery.hpp"

#include <utility>

#include "core/text.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/faults/calls.hpp"
#include "runtime/programs/choice.hpp"

namespace kiln::impl::post {
namespace {

bool LacksDeviceMemory(const Failure& failure) {
  return failure.status() == KILN_ERROR_OUT_OF_MEMORY && !IsEnvironmentError(failure);
}

}  // namespace

void Recovery::Run(const Control& control, const std::function<void()>& work) {
  context_.health().RequireInService();
  const auto attempt = [&] {
    // A start that a cancelled call left behind still uses this object, so it must end first.
    starter_.Settle(control);
    work();
  };
  try {
    RepeatAfterFaults(context_, attempt, [&](const Failure& failure) { return Recover(failure); });
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_CANCELLED) throw;
    memory_limit_ = context_.memory_limit();  // The next call may find more memory free.
    throw Failure(failure.status(), WithProvider(context_, failure));
  }
}

CheckedEngine& Recovery::Engine(uint32_t n, const Control& control) {
  if (!engine_ || engine_->plan().n != n) {
    engine_.reset();
    starter_.Run(control, [this, n](const Control& of_job) { Start(n, of_job); });
  }
  return *engine_;
}

void Recovery::Retune(double seconds, const Control& control) {
  const Plan running = engine_->plan();
  if (running.shape->kind == ShapeKind::kHost || AreCompilersGone()) return;
  engine_.reset();
  findings_.free_memory = FreeMemory(context_.provider());
  // A plan for a fallback is not stored, since it must not outlast the reason for the fallback.
  const bool stores = passed_over_ == 0;
  WithinMemory(running, [&](const Planner& planner) {
    tuning_.Search({context_, planner, starter_, control, seconds}, running, stores);
  });
}

void Recovery::CountCleanStretch() {
  // A second fault set the tuned plan aside. Once that is forgiven, the next engine takes it again.
  if (context_.health().CountCleanWork() >= 2) engine_.reset();
}

Planner Recovery::NewPlanner() const { return {context_.provider(), memory_limit_, findings_}; }

void Recovery::Start(uint32_t n, const Control& control) {
  if (AreCompilersGone()) {
    const Plan plan = Planner(TheHost(), memory_limit_).Default(HostShape(), n);
    engine_ = std::make_unique<CheckedEngine>(context_, plan, control);
    return;
  }
  findings_.free_memory = FreeMemory(context_.provider());
  if (proven_n_ == n) {
    // The compiler is not in doubt any more, so a wrong answer now is a fault of the device.
    const Variant program = ProgramOrder(context_.provider(), context_.variant()).at(passed_over_);
    StartProgram(n, program, control);
  } else {
    Choose(n, control);
  }
  largest_failed_wave_ = 0;
}

// A tuned plan is tried before the programs' default plans.
void Recovery::Choose(uint32_t n, const Control& control) {
  proven_n_ = 0;
  std::vector<Variant> order = ProgramOrder(context_.provider(), context_.variant());
  order.erase(order.begin(), order.begin() + static_cast<ptrdiff_t>(passed_over_));
  const bool has_tuned_plan = tuning_.PlanFor(NewPlanner(), n).has_value();
  if (has_tuned_plan) order.insert(order.begin(), order.front());
  const auto check = [&](const Choice& tried) {
    if (tried.rank != 0) tuning_.Distrust();
    findings_.group_limit = tried.group_limit;
    StartProgram(n, tried.variant, control);
  };
  try {
    const size_t rank = ChooseProgram(context_, kFamilyName, order, check).rank;
    passed_over_ += has_tuned_plan && rank != 0 ? rank - 1 : rank;
    proven_n_ = n;
  } catch (const Failure& failure) {
    const bool all_are_wrong = failure.status() == KILN_ERROR_DEVICE && MayBeTheProgram(failure);
    if (all_are_wrong) context_.health().Drop(failure.what());
    // The next call may find things mended.
    passed_over_ = 0;
    tuning_.Trust();
    throw;
  }
}

// Starts the tuned plan if there is one, and otherwise the program's default plan.
void Recovery::StartProgram(uint32_t n, const Variant& program, const Control& control) {
  Plan plan;
  WithinMemory(plan, [&](const Planner& planner) {
    const std::optional<Plan> tuned = tuning_.PlanFor(planner, n);
    plan = tuned ? *tuned : planner.Default(ShapeOf(program), n, program.form);
    if (!tuned)
      context_.log()(KILN_LOG_INFO, "{}: default plan: {}", context_.title(), plan.Describe());
    is_on_cuda_ = plan.shape->kind == ShapeKind::kCuda;
    try {
      const EngineOptions options{.fewest_checked = largest_failed_wave_};
      engine_ = std::make_unique<CheckedEngine>(context_, plan, control, options);
    } catch (const Failure& failure) {
      if (failure.status() == KILN_ERROR_DEVICE) {
        largest_failed_wave_ = std::max(largest_failed_wave_, plan.wave());
      }
      throw;
    }
  });
}

void Recovery::WithinMemory(const Plan& tried, const std::function<void(const Planner&)>& work) {
  while (true) {
    try {
      work(NewPlanner());
      return;
    } catch (const Failure& failure) {
      if (!LacksDeviceMemory(failure) || tried.shape == nullptr) throw;
      const uint64_t too_much = std::min(tried.scratch_bytes(), NewPlanner().budget());
      memory_limit_ = std::max<uint64_t>(1, too_much / 4 * 3);
      if (!NewPlanner().Suggest(*tried.shape, tried.n, tried.form)) {
        Fail(failure.status(),
             "{}, however little memory Kiln asks for. Close other programs that use it; if it was "
             "lost, restart the driver",
             failure.what());
      }
      context_.log()(KILN_LOG_WARNING, "{}; retrying within {}", WithProvider(context_, failure),
                     ByteSize(memory_limit_));
    }
  }
}

bool Recovery::Recover(const Failure& failure) {
  if (failure.status() == KILN_ERROR_CANCELLED || IsEnvironmentError(failure)) return false;
  const bool was_running = std::exchange(engine_, nullptr) != nullptr;
  // NVIDIA's driver also reports a crashed kernel as a shortage. A real one shows at the next
  // start.
  if (failure.status() != KILN_ERROR_DEVICE && !(was_running && LacksDeviceMemory(failure))) {
    // The driver may refuse a new plan of a program that has passed. Then the choice begins again.
    return MayBeTheProgram(failure) && std::exchange(proven_n_, 0) != 0;
  }
  Health& health = context_.health();
  // A hung engine's scratch is never freed, so there is one more try at most. With CUDA there is
  // none, since every connection shares the context that is stuck.
  if (IsHang(failure) && (!std::exchange(may_restart_after_hang_, false) || is_on_cuda_)) {
    health.Drop(failure.what());
  }
  health.CountFault(failure.what());
  health.RequireInService();
  return true;
}

}  // namespace kiln::impl::post
