#pragma once

#include "core/control.hpp"
#include "post/plan/tuning.hpp"
#include "post/starter.hpp"

namespace kiln::impl::post {

// Labels a second over a short run, checked like real work.
double MeasurePlan(const Context& context, const Plan& plan, const Control& control);

struct TuningRun {
  const Context& context;
  const Planner& planner;
  Starter& starter;  // After a cancellation, a trial may be left in it.
  const Control& control;
  double seconds = 60;  // No new trial starts after this.
};

// Times candidates that have not been tried against the best so far, which must work.
Tuning Tune(const TuningRun& run, Tuning so_far);

}  // namespace kiln::impl::post
