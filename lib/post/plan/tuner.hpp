// Finding the fastest plan, and the fastest driver, by measuring.
#pragma once

#include <optional>
#include <vector>

#include "post/plan/plan.hpp"
#include "runtime/context.hpp"
#include "runtime/programs/starter.hpp"

namespace kiln::impl::post {

struct TunedPlan {
  Plan best;
  double labels_per_second = 0;
  bool is_finished = false;  // Otherwise time ran out, and a later search goes on from here.
  std::vector<Plan> tried{};
};

// The cache has one tuned plan for each device, driver, N, variant and budget of memory.
std::optional<TunedPlan> LoadTunedPlan(const Context& context, const Planner& planner, uint32_t n);
void StoreTunedPlan(const Context& context, const Planner& planner, const TunedPlan& tuned);

struct TuningRun {
  const Context& context;
  const Planner& planner;
  Starter& starter;
  const Control& control;
  double seconds = 60;  // No new trial starts after this.
};

// Times candidates that have not been tried against the best so far, which must be a device's plan
// that works.
TunedPlan Tune(const TuningRun& run, TunedPlan so_far);

// Returns a plan's labels a second over a short run, which is checked like real work.
double MeasurePlan(const Context& context, const Plan& plan, const Control& control);

// Times labels on each driver of the provider's device, and records the speeds for FastestDriver.
// It does nothing if there is one driver, or the speeds are on record.
void CompareDrivers(const Provider& provider, kiln_context_options options, const Control& control);

}  // namespace kiln::impl::post
