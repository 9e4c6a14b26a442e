#pragma once

#include <optional>

#include "optim/family.hpp"

namespace kiln::impl::optim {

// The fused optimizer. The device counts its steps, since only it knows which are skipped. A
// tensor's own count is kept here, as a difference from that.
class Optimizer {
 public:
  // A tensor without a gradient is left out of steps until it gets one.
  Optimizer(Context& context, std::vector<Tensor> tensors);

  void SetGradients(std::vector<Array> gradients);
  void Step(std::span<const Group> groups, const Clipping& clipping);

  StepState GetState();
  void SetState(const StepState& state);
  std::vector<uint64_t> GetTensorSteps();
  void SetTensorSteps(std::span<const uint64_t> steps);

  [[nodiscard]] Context& context() const { return *context_; }

 private:
  // The tensors of one group that have had equally many updates. To an engine, it is a group.
  struct Cohort {
    uint32_t group;
    uint64_t steps_behind;

    auto operator<=>(const Cohort&) const = default;
  };

  // These need the queue's lock.
  StepState ReadState();
  // Brings tensor_steps_ up to date.
  void CountSteps();
  void LayOut();

  std::shared_ptr<Context> context_;
  std::vector<Tensor> tensors_;
  std::unique_ptr<Engine> engine_;

  // The optimizer's count of steps. It is unknown while the device may have skipped some.
  std::optional<uint64_t> steps_ = 0;
  // Each tensor's count of steps, at the moment when the optimizer's count was `counted_at_`.
  std::vector<uint64_t> tensor_steps_;
  uint64_t counted_at_ = 0;

  // What the engine has been given.
  bool is_laid_out_ = false;
  std::vector<Tensor> working_;
  std::vector<Cohort> cohorts_;
};

}  // namespace kiln::impl::optim
