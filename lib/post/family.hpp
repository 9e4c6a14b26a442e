// Proof-of-space labels.
#pragma once

#include <memory>
#include <mutex>

#include "post/recovery.hpp"
#include "runtime/programs/family.hpp"

namespace kiln::impl::post {

extern const Family kFamily;

// A context's source of labels. Calls take turns, and obey the context's control beside their own.
class Labeler {
 public:
  explicit Labeler(const Context& context) : context_(context) {}

  // `outcome` counts only labels that have been checked, also after an exception.
  void Compute(const Request& request, const Control& of_call, Outcome& outcome);

  struct Readiness {
    Plan plan;
    uint64_t stretch = 0;  // The labels between two known waves.
    uint64_t stretch_of_job = 0;
    double labels_per_second = 0;
  };
  enum class Tunes : uint8_t { kWhenDue, kNow };
  Readiness Prepare(uint32_t n, const Control& of_call, Tunes tunes = Tunes::kWhenDue);

 private:
  [[nodiscard]] bool SuitsTheHost(const Request& request) const;
  void ComputeStretch(const Request& request, const Control& control, Outcome& outcome);

  const Context& context_;
  std::mutex mutex_;
  std::unique_ptr<CheckedEngine> lone_host_;
  Tuning tuning_{context_};
  Recovery recovery_{context_, tuning_};
};

}  // namespace kiln::impl::post
