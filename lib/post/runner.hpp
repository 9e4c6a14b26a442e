#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "core/error.hpp"
#include "post/plan/pace.hpp"
#include "post/plan/tuning.hpp"
#include "post/starter.hpp"
#include "runtime/programs/fallback.hpp"

namespace kiln::impl::post {

// A context's source of labels. It keeps one engine ready, and recovers from its faults: it starts
// afresh and repeats the suspect work, shrinks when memory runs out, moves on from a program that
// the driver cannot build or gets wrong, and gives up on a device that keeps failing. Calls take
// turns.
class Labeler {
 public:
  explicit Labeler(const Context& context);

  // `outcome` counts audited labels only, also after an exception.
  void Compute(const Request& request, const Control& control, Outcome& outcome);

  struct Readiness {
    Plan plan;
    uint64_t stretch;  // The labels between two audits.
    double labels_per_second;
  };
  Readiness Prepare(uint32_t n, const Control& control);
  Readiness Retune(uint32_t n, const Control& control);

 private:
  [[nodiscard]] std::unique_lock<std::mutex> Lock(const Control& control);
  [[nodiscard]] bool SuitsTheHost(const Request& request) const;
  [[nodiscard]] Readiness readiness() const;
  // Call it with no engine, whose scratch would count as taken.
  [[nodiscard]] Planner NewPlanner() const;
  [[nodiscard]] Plan ChoosePlan(uint32_t n);
  CheckedEngine& Ready(uint32_t n, const Control& control);
  void Launch(const Plan& plan);
  void TuneIfDue(double rate, const Control& control);
  void TuneAndLaunch(double seconds, const Control& control);
  void KeepPace(double rate);

  void WithRecovery(const std::function<void()>& work);
  // Prepares another try, or throws if there is nothing more to try.
  void Recover(const Failure& failure);
  void RecoverFromHang(const Failure& failure);
  void TryAnotherProgram(const Failure& failure);
  void CountFault(const Failure& failure);
  [[noreturn]] void GiveUp(const Failure& failure);
  void Warn(const Failure& failure, const std::string& response) const;

  const Context& context_;
  std::mutex mutex_;

  std::unique_ptr<CheckedEngine> lone_host_;
  std::unique_ptr<CheckedEngine> engine_;
  Plan plan_;  // The latest, whether or not it started; no shape if none fitted.
  bool wants_tuning_ = false;
  struct Work {
    double labels = 0;
    double seconds = 0;
  };
  Work untuned_;                  // Since the plan was chosen.
  std::optional<Tuning> tuning_;  // Empty while the plan is a default.
  Pace pace_;

  uint64_t memory_limit_;
  uint64_t group_limit_ = kUnlimited;
  bool has_hung_ = false;
  std::string shortage_;  // Why memory_limit_ was last lowered in this call.

  std::unique_ptr<Fallback> fallback_;  // Null until a plan is first chosen.
  bool plan_is_cached_ = false;
  bool cached_plan_failed_ = false;
  // A fallback with fewer lanes must pass an audit of this size too, or it might hide the fault.
  uint64_t largest_failed_audit_ = 0;
  uint32_t proven_n_ = 0;  // A program has passed a check at this N.

  Starter starter_{context_};
  Starter trials_{context_};
};

}  // namespace kiln::impl::post
