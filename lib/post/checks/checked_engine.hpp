#pragma once

#include <memory>
#include <optional>

#include "core/clock.hpp"
#include "core/sizes.hpp"
#include "post/checks/inspector.hpp"
#include "post/engine.hpp"
#include "post/request.hpp"

namespace kiln::impl::post {

struct EngineOptions {
  uint64_t fewest_checked = 0;  // The first known wave has at least this many labels.
  // The tuner's trials share this, and other engines leave it null. Nothing of a trial's is kept,
  // so it does without memory tests.
  std::shared_ptr<Scratch> trial_scratch{};
};

// An engine whose results are checked: it cuts a request into batches, keeps the device fed, and
// throws KILN_ERROR_DEVICE at the first sign of a fault. docs/internals/checks.md describes the
// checks.
class CheckedEngine {
 public:
  // Builds, allocates, and checks every lane.
  CheckedEngine(const Context& context, const Plan& plan, const Control& control,
                const EngineOptions& options = {});

  [[nodiscard]] const Plan& plan() const { return engine_->plan(); }
  [[nodiscard]] double labels_per_second() const { return engine_->labels_per_second(); }
  // The most labels between two known waves.
  [[nodiscard]] uint64_t stretch(uint64_t max_batch = kUnlimited) const;

  // Takes `outcome` one stretch further, or to the end, and checks the lanes that it used. After an
  // exception, all that it gained is suspect. Returns the labels a second of its fastest batch, or
  // 0 if it was too short to tell.
  double Advance(const Request& request, const Control& control, Outcome& outcome);

  static bool IsComplete(const Request& request, const Outcome& outcome);

 private:
  class Stretch;

  // The next stretch's first batch, which is queued behind a known wave so that the device never
  // idles.
  struct HeadStart {
    Key key;
    bool twice;
    std::vector<uint64_t> positions;
    Stopwatch busy{};
  };

  void FirstCheck(uint64_t labels, const Control& control);
  [[nodiscard]] uint64_t BatchSize() const;

  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Inspector> inspector_;  // The host needs none.
  std::optional<HeadStart> head_start_;
  bool tests_memory_;
};

}  // namespace kiln::impl::post
