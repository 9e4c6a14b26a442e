#include "optim/family.hpp"

#include <algorithm>
#include <utility>

#include "optim/arguments.hpp"
#include "runtime/faults/calls.hpp"

namespace kiln::impl::optim {

Optimizer::Optimizer(Context& context, std::vector<Tensor> tensors)
    : context_(context.shared_from_this()), tensors_(std::move(tensors)) {
  RunOnce(context, kFamily, context.control(), [&] {
    engine_ = MakeEngine(context);
    engine_->SetTensors(tensors_);
    engine_->SetState({});
    engine_->SetProgress(std::vector<Progress>(tensors_.size()));
  });
}

// The old gradients are let go outside the lock, since that may call the client.
void Optimizer::SetGradients(std::vector<Array> gradients) {
  context_->queue().WithLock([&] {
    for (size_t i = 0; i < tensors_.size(); ++i) std::swap(tensors_[i].g, gradients[i]);
    has_new_gradients_ = true;
  });
}

void Optimizer::Step(std::span<const Group> groups, const Clipping& clipping) {
  RunOnce(*context_, kFamily, context_->control(), [&] {
    RequireApart(clipping.signals.norm_out, tensors_);
    if (has_new_gradients_) engine_->SetTensors(tensors_);
    has_new_gradients_ = false;
    engine_->SetSettings(clipping.settings, groups);
    engine_->Decide(clipping.signals);
    engine_->Update();
    if (clipping.fails_if_nonfinite) RefuseNonfinite(engine_->GetState());
  });
}

StepState Optimizer::GetState() {
  StepState state;
  context_->queue().WithLock([&] { state = engine_->GetState(); });
  return state;
}

void Optimizer::SetState(const StepState& state) {
  context_->queue().WithLock([&] {
    engine_->SetState(state);
    engine_->SetProgress(std::vector(tensors_.size(), Progress{.steps = state.steps}));
  });
}

std::vector<uint64_t> Optimizer::GetTensorSteps() {
  std::vector<uint64_t> steps(tensors_.size());
  context_->queue().WithLock(
      [&] { std::ranges::transform(engine_->GetProgress(), steps.begin(), &Progress::steps); });
  return steps;
}

void Optimizer::SetTensorSteps(std::span<const uint64_t> steps) {
  std::vector<Progress> progress;
  for (const uint64_t each : steps) progress.push_back({.steps = each});
  context_->queue().WithLock([&] { engine_->SetProgress(progress); });
}

}  // namespace kiln::impl::optim
