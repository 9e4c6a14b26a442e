// The single operations of kiln/optim.h, on checked arguments. They work in place, so none is
// repeated.
#pragma once

#include <optional>

#include "optim/engine.hpp"

namespace kiln::impl::optim {

struct Clipping {
  ClipSettings settings{};
  bool fails_if_nonfinite = false;
};

// The group has been corrected for its step.
void UpdateOnce(Context& context, std::span<const Tensor> tensors, const Group& group);
void Scale(Context& context, std::span<const Tensor> gradients, float factor);
double Norm(Context& context, std::span<const Tensor> gradients, uint32_t kind);
// `norm` may be null.
void Clip(Context& context, std::span<const Tensor> gradients, const Clipping& clipping,
          double* norm);

double ToDouble(ScaledFloat value);

std::unique_ptr<Engine> MakeEngine(Context& context);
// If the step was skipped.
void RefuseNonfinite(const StepState& state);

}  // namespace kiln::impl::optim
