// What the tuner has found, and its place in the cache.
#pragma once

#include <optional>
#include <vector>

#include "post/plan/plan.hpp"
#include "runtime/context.hpp"

namespace kiln::impl::post {

struct Tuning {
  Plan best;
  double labels_per_second = 0;
  bool is_finished = false;  // Otherwise time ran out, and a later search goes on from here.
  std::vector<Plan> tried{};
};

// For this device, driver, N, variant and budget of memory.
std::optional<Tuning> LoadTuning(const Context& context, const Planner& planner, uint32_t n);
void StoreTuning(const Context& context, const Planner& planner, const Tuning& tuning);

}  // namespace kiln::impl::post
