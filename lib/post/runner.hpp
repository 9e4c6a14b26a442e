#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "core/error.hpp"
#include "post/checks/checked_engine.hpp"
#include "runtime/fallback.hpp"

namespace kiln::post {

// A context's source of labels. It keeps one engine ready, and recovers from its faults: it starts
// afresh and repeats the suspect work, shrinks when memory runs out, moves on from a program that
// the driver cannot build or gets wrong, and gives up on a device that keeps failing. Calls take
// turns.
class Labeler {
 public:
  explicit Labeler(const Context& context);
  Labeler(const Labeler&) = delete;
  Labeler& operator=(const Labeler&) = delete;
  ~Labeler() { closing_.Cancel(); }

  // `outcome` counts audited labels only, also after an exception.
  void Compute(const Request& request, const Control& control, Outcome& outcome);

  struct Readiness {
    Plan plan;
    uint64_t stretch;  // The labels between two audits.
  };
  Readiness Prepare(uint32_t n, const Control& control);
  Readiness Retune(uint32_t n, const Control& control);

 private:
  [[nodiscard]] std::unique_lock<std::mutex> Lock(const Control& control);
  [[nodiscard]] bool SuitsTheHost(const Request& request) const;
  [[nodiscard]] Plan ChoosePlan(uint32_t n);
  CheckedEngine& Ready(uint32_t n, const Control& control);
  void Launch(const Plan& plan);
  void TuneAndLaunch(const Control& control);

  void WithRecovery(const std::function<void()>& work);
  // Prepares another try, or throws if there is nothing more to try.
  void Recover(const Failure& failure);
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
  double labels_untuned_ = 0;

  uint64_t memory_limit_;
  std::string shortage_;  // Why memory_limit_ was last lowered in this call.

  std::unique_ptr<Fallback> fallback_;  // Null until a plan is first chosen.
  bool plan_is_cached_ = false;
  bool cached_plan_failed_ = false;
  // A fallback with fewer lanes must pass an audit of this size too, or it might hide the fault.
  uint64_t largest_failed_audit_ = 0;
  uint32_t proven_n_ = 0;  // A program has passed a check at this N.

  // An engine starts on a thread of its own, since a driver that is compiling cannot be cancelled.
  Control closing_;
  std::future<std::unique_ptr<CheckedEngine>> starting_;
};

}  // namespace kiln::post
