#include "post/checks/checked_engine.hpp"

#include <algorithm>

#include "runtime/programs/choice.hpp"

namespace kiln::impl::post {

CheckedEngine::CheckedEngine(const Context& context, const Plan& plan, const Control& control,
                             const EngineOptions& options)
    : tests_memory_(!options.trial_scratch) {
  if (plan.shape->kind == ShapeKind::kHost) {
    engine_ = MakeHostEngine(plan);
    return;
  }
  inspector_ = std::make_unique<Inspector>(plan.n);
  context.crash_guard().Run(SpecOf(context.provider(), plan), [&] {
    if (plan.shape->kind != ShapeKind::kCuda && !options.trial_scratch) {
      Queue queue(context, [&] { return context.Connect(Api::kOpenCl); });
      queue.CountFrom([&] { return context.ClientsWork(); });
      RequireWholeLoops(queue);
    }
    engine_ = MakeDeviceEngine(
        context, plan, options.trial_scratch ? options.trial_scratch : std::make_shared<Scratch>());
    FirstCheck(std::clamp(options.fewest_checked, plan.wave(), engine_->max_batch()), control);
  });
}

void CheckedEngine::FirstCheck(uint64_t labels, const Control& control) {
  Inspector& inspector = *inspector_;
  const std::vector<uint64_t> positions = inspector.DrawKnownWave(labels);
  const Stopwatch stopwatch;
  engine_->Start(inspector.known_key(), positions);
  if (tests_memory_) engine_->TestMemory();
  const std::vector<Hash> hashes = engine_->Finish(control);
  engine_->RecordSpeed(hashes.size(), stopwatch.seconds());
  inspector.CheckKnownWave(positions, hashes, control);
}

uint64_t CheckedEngine::stretch(uint64_t max_batch) const {
  // A known wave takes one wave's time, and about three with a GPU's memory test.
  constexpr uint64_t kWavesInStretch = 128;
  constexpr uint64_t kBatchesInStretch = 4;
  return std::max(kWavesInStretch * plan().wave(),
                  kBatchesInStretch * std::min(BatchSize(), max_batch));
}

// A GPU's memory test moves as many bytes as two waves. So 256 keep the checks near 1% of its work.
uint64_t CheckedEngine::stretch_of_job() const { return (plan().is_for_gpu() ? 2 : 1) * stretch(); }

bool CheckedEngine::IsComplete(const Request& request, const Outcome& outcome) {
  return outcome.computed == request.count ||
         (request.search == Search::kFirst && request.labels.empty() && outcome.solution);
}

uint64_t CheckedEngine::BatchSize() const {
  // A batch must hide its launches, its idle tail and a sample, and yet show progress often.
  constexpr double kBatchSeconds = 0.25;
  const uint64_t wave = plan().wave();
  const auto labels = static_cast<uint64_t>(labels_per_second() * kBatchSeconds);
  return std::clamp(RoundUp(labels, wave), wave, engine_->max_batch());
}

}  // namespace kiln::impl::post
