// AdamW and gradient clipping.
#pragma once

#include "optim/engine.hpp"
#include "runtime/programs/family.hpp"

namespace kiln::impl::optim {

extern const Family kFamily;

struct Clipping {
  ClipSettings settings{};
  Signals signals{};
  bool fails_if_nonfinite = false;
};

// The single operations of kiln/optim.h, on checked arguments. They work in place, so none is
// repeated.
void UpdateOnce(Context& context, const Tensor& tensor, const Group& group,
                const Progress& progress);
void Scale(Context& context, std::span<const Tensor> gradients, float factor);
double Norm(Context& context, std::span<const Tensor> gradients, uint32_t kind);
void Measure(Context& context, std::span<const Tensor> gradients, uint32_t kind,
             const Array& norm_out);
// `norm` may be null.
void Clip(Context& context, std::span<const Tensor> gradients, const Clipping& clipping,
          double* norm);

double ToDouble(ScaledFloat value);

void SelfTest(Context& context, TestRound round);
std::unique_ptr<Engine> MakeEngine(Context& context);
// Fails if the step was skipped.
void RefuseNonfinite(const StepState& state);

// The fused optimizer. The device counts its steps, since only it knows which are skipped.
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
  std::shared_ptr<Context> context_;
  std::vector<Tensor> tensors_;
  std::unique_ptr<Engine> engine_;
  bool has_new_gradients_ = false;  // Whether the engine has yet to hear of them.
};

}  // namespace kiln::impl::optim
