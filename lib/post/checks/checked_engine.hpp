#pragma once

#include <memory>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "core/clock.hpp"
#include "core/control.hpp"
#include "core/sizes.hpp"
#include "post/arguments.hpp"
#include "post/engine.hpp"
#include "post/hash.hpp"
#include "post/reference.hpp"

namespace kiln::impl::post {

// The host's checks on a device's hashes. A wrong one is a KILN_ERROR_DEVICE.
class Inspector {
 public:
  explicit Inspector(uint32_t n);

  // A known wave is one in which every lane has a known answer. Lanes draw theirs at random, so
  // that lanes which wrongly share scratch memory spoil each other.
  [[nodiscard]] const Key& known_key() const { return known_key_; }
  std::vector<uint64_t> DrawKnownWave(uint64_t lanes);
  void CheckKnownWave(std::span<const uint64_t> positions, std::span<const Hash> hashes,
                      const Control& control);

  // Recomputes random labels of a batch, within a fixed share of the time that it took. If no
  // known wave follows, it takes at least one: twins agree on a device that is wrong in every lane.
  void Sample(const Key& key, std::span<const uint64_t> positions, std::span<const Hash> hashes,
              double batch_seconds, bool lacks_known_wave);

  void Confirm(const Key& key, uint64_t position, const Hash& hash);

 private:
  uint32_t n_;
  Reference reference_;
  std::mt19937_64 random_;
  Key known_key_;
  uint64_t first_known_position_;
  std::vector<Hash> known_answers_;
  double seconds_owed_ = 0;
};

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
  // The same for requests that are `all_or_nothing`.
  [[nodiscard]] uint64_t stretch_of_job() const;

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
