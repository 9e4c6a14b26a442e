// AdamW and gradient clipping.
#pragma once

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

}  // namespace kiln::impl::optim
