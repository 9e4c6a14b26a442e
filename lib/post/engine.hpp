#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/control.hpp"
#include "core/error.hpp"
#include "post/hash.hpp"
#include "post/plan/plan.hpp"
#include "post/scratch.hpp"
#include "runtime/context.hpp"

namespace kiln::impl::post {

// Runs one plan. Label i of a batch goes to lane i of the scratch, and so on round.
class Engine : public Resource {
 public:
  // Batches that may be in flight. With two, the device works while the host checks.
  static constexpr size_t kDepth = 2;

  explicit Engine(const Plan& plan) : plan_(plan) {}

  [[nodiscard]] const Plan& plan() const { return plan_; }
  // A whole number of waves. A batch may have up to one more, for checks.
  [[nodiscard]] uint64_t max_batch() const;

  // 0 until the owner has timed a batch. It tells how long is too long to wait.
  [[nodiscard]] double labels_per_second() const { return rate_; }
  void RecordSpeed(uint64_t labels, double seconds);

  virtual void Start(const Key& key, std::span<const uint64_t> positions) = 0;
  // Has the latest batch end with a test of the scratch that it used. Its labels read only part of
  // that memory, and would often miss a stuck bit.
  virtual void TestMemory() {}
  // The hashes of the oldest batch. After an exception, call Abandon before Start.
  virtual std::vector<Hash> Finish(const Control& control) = 0;
  // Forgets the batches in flight, waiting for them if they cannot be stopped.
  virtual void Abandon(const Control& control) = 0;

 private:
  Plan plan_;
  double rate_ = 0;
};

// The plan's kernels have been built, and cannot run in work-groups of its size.
class GroupTooLarge : public Failure {
 public:
  explicit GroupTooLarge(uint64_t most)
      : Failure(KILN_ERROR_BUILD, fmt::format("the kernels allow work-groups of only {}", most)),
        limit(most) {}

  uint64_t limit;
};

std::unique_ptr<Engine> MakeHostEngine(const Plan& plan);
std::unique_ptr<Engine> MakeDeviceEngine(const Context& context, const Plan& plan,
                                         std::shared_ptr<Scratch> scratch);

}  // namespace kiln::impl::post
