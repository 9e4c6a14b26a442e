// AdamW and gradient clipping.
#pragma once

#include <optional>

#include "optim/engine.hpp"
#include "runtime/programs/family.hpp"

namespace kiln::impl::optim {

extern const Family kFamily;

struct Clipping {
  ClipSettings settings{};
  bool fails_if_nonfinite = false;
};

// The single operations of kiln/optim.h, on checked arguments. They work in place, so none is
// repeated. UpdateOnce takes a group that has been corrected for its step.
void UpdateOnce(Context& context, std::span<const Tensor> tensors, const Group& group);
void Scale(Context& context, std::span<const Tensor> gradients, float factor);
double Norm(Context& context, std::span<const Tensor> gradients, uint32_t kind);
// `norm` may be null.
void Clip(Context& context, std::span<const Tensor> gradients, const Clipping& clipping,
          double* norm);

double ToDouble(ScaledFloat value);

std::unique_ptr<Engine> MakeEngine(Context& context);
// Fails if the step was skipped.
void RefuseNonfinite(const StepState& state);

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
