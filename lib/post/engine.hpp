#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/control.hpp"
#include "post/hash.hpp"
#include "post/plan/plan.hpp"
#include "runtime/context.hpp"

namespace kiln::post {

// Runs one plan. Label i of a batch goes to lane i of the scratch, and so on round.
class Engine : public Resource {
 public:
  // Batches that may be in flight. With two, the device works while the host checks.
  static constexpr size_t kDepth = 2;

  explicit Engine(const Plan& plan) : plan_(plan) {}

  [[nodiscard]] const Plan& plan() const { return plan_; }
  // A whole number of waves.
  [[nodiscard]] uint64_t max_batch() const;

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
};

std::unique_ptr<Engine> MakeHostEngine(const Plan& plan);
std::unique_ptr<Engine> MakeDeviceEngine(const Context& context, const Plan& plan);

}  // namespace kiln::post
