#include "post/family.hpp"

namespace kiln::impl::post {

void Labeler::Compute(const Request& request, const Control& of_call, Outcome& outcome) {
  const Control control(&of_call, &context_.control());
  const std::unique_lock lock = control.Lock(mutex_);
  if (SuitsTheHost(request)) {
    if (!lone_host_ || lone_host_->plan().n != request.n) {
      const Plan plan{.shape = &HostShape(), .n = request.n};
      lone_host_ = std::make_unique<CheckedEngine>(context_, plan, control);
    }
    lone_host_->Advance(request, control, outcome);
    return;
  }
  lone_host_.reset();  // Its table would come on top of the memory limit.
  while (!CheckedEngine::IsComplete(request, outcome)) {
    recovery_.Run(control, [&] { ComputeStretch(request, control, outcome); });
    recovery_.CountCleanStretch();
  }
}

Labeler::Readiness Labeler::Prepare(uint32_t n, const Control& of_call, Tunes tunes) {
  const Control control(&of_call, &context_.control());
  const std::unique_lock lock = control.Lock(mutex_);
  lone_host_.reset();
  Readiness ready;
  recovery_.Run(control, [&] {
    recovery_.Engine(n, control);
    if (tunes == Tunes::kNow) recovery_.Retune(Tuning::kSecondsOfSearch, control);
    const CheckedEngine& engine = recovery_.Engine(n, control);
    ready = {engine.plan(), engine.stretch(), engine.labels_per_second()};
  });
  return ready;
}

// Every batch has a label recomputed on the host, so for one label the device only adds latency.
bool Labeler::SuitsTheHost(const Request& request) const {
  const uint64_t limit = context_.memory_limit();
  const bool fits = limit == 0 || request.n * kEntryBytes <= limit;
  return request.count == 1 && fits && context_.variant().Text().empty() &&
         !context_.health().is_dropped() && !context_.provider().is_host();
}

void Labeler::ComputeStretch(const Request& request, const Control& control, Outcome& outcome) {
  const CheckedEngine& untuned = recovery_.Engine(request.n, control);
  const double search_seconds = tuning_.SecondsDue(untuned.plan(), untuned.labels_per_second());
  if (search_seconds != 0) recovery_.Retune(search_seconds, control);

  CheckedEngine& engine = recovery_.Engine(request.n, control);
  // After a failure, all that the stretch has gained is suspect, so it works on a copy.
  Outcome gained = outcome;
  const Stopwatch stopwatch;
  const double fastest = engine.Advance(request, control, gained);
  tuning_.Record(gained.computed - outcome.computed, stopwatch.seconds(), fastest);
  outcome = gained;
}

}  // namespace kiln::impl::post
