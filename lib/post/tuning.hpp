#pragma once

#include <optional>

#include "post/plan/tuner.hpp"

namespace kiln::impl::post {

// Keeps a context's tuned plan, and decides when a job is long enough for a search to pay.
class Tuning {
 public:
  static constexpr double kSecondsOfSearch = 60;

  explicit Tuning(const Context& context) : context_(context) {}

  // The tuned plan for this N, from an earlier search or the cache, cut to what the planner allows.
  std::optional<Plan> PlanFor(const Planner& planner, uint32_t n);
  // After that plan has failed its first check, this forgets it, and ignores the cache until Trust
  // is called.
  void Distrust();
  void Trust() { trusts_cache_ = true; }

  // Takes note of a stretch. `fastest` is the rate of its fastest batch, or 0.
  void Record(uint64_t labels, double seconds, double fastest);
  // How long a search should take now, or 0 if none is due. `rate` is that of the running plan,
  // and the job is known to have `labels_ahead` left.
  [[nodiscard]] double SecondsDue(const Plan& running, double rate, uint64_t labels_ahead) const;
  // Searches among plans like the one that was running. The result goes into the cache if `stores`.
  void Search(const TuningRun& run, const Plan& running, bool stores);

 private:
  const Context& context_;
  bool trusts_cache_ = true;
  uint32_t n_ = 0;
  std::optional<TunedPlan> found_;
  // The work that has been done at this N since the last search.
  double labels_ = 0;
  double seconds_ = 0;
  unsigned slow_stretches_ = 0;
};

}  // namespace kiln::impl::post
