#pragma once

#include <memory>

#include "core/clock.hpp"
#include "core/sizes.hpp"
#include "post/checks/inspector.hpp"
#include "post/engine.hpp"
#include "post/request.hpp"

namespace kiln::post {

// An engine whose results are checked: it cuts a request into batches, keeps the device fed, and
// throws KILN_ERROR_DEVICE at the first sign of a fault. docs/trust.md describes the checks.
class CheckedEngine {
 public:
  // Builds, allocates, and audits every lane, with at least `fewest_audited` labels.
  CheckedEngine(const Context& context, const Plan& plan, const Control& control,
                uint64_t fewest_audited = 0);

  [[nodiscard]] const Plan& plan() const { return engine_->plan(); }
  [[nodiscard]] double labels_per_second() const { return rate_; }
  // The most labels between two audits.
  [[nodiscard]] uint64_t stretch(uint64_t max_batch = kUnlimited) const;

  // Takes `outcome` one stretch further, or to the end, and audits the lanes that it used. After an
  // exception, all that it gained is suspect.
  void Advance(const Request& request, const Control& control, Outcome& outcome);

  static bool IsComplete(const Request& request, const Outcome& outcome);

 private:
  // One batch in flight.
  struct Pass {
    enum class Role : uint8_t { kDeliver, kFirstOfTwo, kSecondOfTwo, kAudit };
    Role role;
    std::vector<uint64_t> positions;
  };
  class Stretch;

  void FirstAudit(uint64_t labels, const Control& control);
  [[nodiscard]] uint64_t BatchSize() const;
  void RecordSpeed(uint64_t labels, double seconds);

  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Inspector> inspector_;  // The host needs none.
  double rate_ = 0;
  uint64_t waves_untested_ = 0;  // Since the last memory test.
};

}  // namespace kiln::post
