#pragma once

#include <optional>

#include "core/control.hpp"
#include "post/plan/plan.hpp"
#include "runtime/context.hpp"

namespace kiln::post {

// What an earlier Tune chose for this device, driver, N, variant and memory limit.
std::optional<Plan> LoadTunedPlan(const Context& context, const Planner& planner, uint32_t n);
void StoreTunedPlan(const Context& context, const Planner& planner, const Plan& plan);

// Labels a second over a short run, checked like real work.
double MeasurePlan(const Context& context, const Plan& plan, const Control& control);

// Times candidate plans against one that works, and returns the fastest.
Plan Tune(const Context& context, const Planner& planner, const Plan& start,
          const Control& control);

}  // namespace kiln::post
