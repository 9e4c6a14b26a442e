#pragma once

#include <memory>

#include "post/checks/checked_engine.hpp"
#include "post/tuning.hpp"

namespace kiln::impl::post {

// Keeps one engine running for as long as the device deserves it. After a fault it starts a new
// engine on a new connection, and when memory runs out it takes a smaller plan.
class Recovery {
 public:
  Recovery(const Context& context, Tuning& tuning) : context_(context), tuning_(tuning) {}

  // Runs `work`, and repeats it after a fault. `work` may call Engine and Retune.
  void Run(const Control& control, const std::function<void()>& work);

  // The running engine, after starting one if there is none for this N.
  CheckedEngine& Engine(uint32_t n, const Control& control);
  // Stops that engine, and searches for a better plan for the next one.
  void Retune(double seconds, const Control& control);

  // Call it after each stretch that had no fault.
  void CountCleanStretch();

 private:
  [[nodiscard]] Planner NewPlanner() const;
  void Start(uint32_t n, const Control& control);
  void Choose(uint32_t n, const Control& control);
  void StartProgram(uint32_t n, const Variant& program, const Control& control);
  // Repeats `work` with less memory for as long as the device lacks it. `tried` is the plan that
  // `work` ran, or has no shape if it found none.
  void WithinMemory(const Plan& tried, const std::function<void(const Planner&)>& work);
  // Prepares another try, or returns false if none could help.
  bool Recover(const Failure& failure);

  const Context& context_;
  Tuning& tuning_;
  std::unique_ptr<CheckedEngine> engine_;

  uint64_t memory_limit_ = context_.memory_limit();
  Planner::Findings findings_;
  size_t passed_over_ = 0;  // How many programs of ProgramOrder have failed their first check.
  uint32_t proven_n_ = 0;   // The next program has passed its first check at this N.
  // A smaller plan must give known answers for this many lanes too, or it might hide the fault.
  uint64_t largest_failed_wave_ = 0;
  bool may_restart_after_hang_ = true;
  bool is_on_cuda_ = false;

  Starter starter_{context_.crash_guard()};  // It comes last, since its job uses all the rest.
};

}  // namespace kiln::impl::post
