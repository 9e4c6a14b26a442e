#include "optim/family.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/faults/calls.hpp"

namespace kiln::impl::optim {

Optimizer::Optimizer(Context& context, std::vector<Tensor> tensors)
    : context_(context.shared_from_this()),
      tensors_(std::move(tensors)),
      tensor_steps_(tensors_.size()) {
  RunOnce(context, kFamily, context.control(), [&] {
    engine_ = MakeEngine(context);
    LayOut();
    engine_->SetState({});
  });
}

void Optimizer::LayOut() {
  std::map<Cohort, uint32_t> indexes;
  working_.clear();
  cohorts_.clear();
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (!tensors_[i].g.is_present()) continue;
    const Cohort cohort{.group = tensors_[i].group, .steps_behind = counted_at_ - tensor_steps_[i]};
    const auto [entry, is_new] = indexes.emplace(cohort, cohorts_.size());
    if (is_new) cohorts_.push_back(cohort);
    working_.push_back(tensors_[i]);
    working_.back().group = entry->second;
  }
  engine_->SetTensors(working_);
  is_laid_out_ = true;
}

void Optimizer::SetGradients(std::vector<Array> gradients) {
  // The old gradients are let go outside the lock, since that may call the client.
  std::vector<Tensor> old_working;
  context_->queue().WithLock([&] {
    const bool same_have_gradients =
        std::ranges::equal(tensors_, gradients, [](const Tensor& tensor, const Array& g) {
          return tensor.g.is_present() == g.is_present();
        });
    if (!same_have_gradients) CountSteps();
    for (size_t i = 0; i < tensors_.size(); ++i) std::swap(tensors_[i].g, gradients[i]);
    old_working.swap(working_);
    is_laid_out_ = false;
  });
}

void Optimizer::Step(std::span<const Group> groups, const Clipping& clipping) {
  RunOnce(*context_, kFamily, context_->control(), [&] {
    if (!is_laid_out_) LayOut();
    std::vector<Group> of_cohorts;
    of_cohorts.reserve(cohorts_.size());
    for (const Cohort& cohort : cohorts_) {
      of_cohorts.push_back(groups[cohort.group]);
      of_cohorts.back().steps_behind = cohort.steps_behind;
    }
    engine_->SetSettings(clipping.settings, of_cohorts);

    // The count stays unknown if a stage fails.
    const std::optional<uint64_t> before = std::exchange(steps_, std::nullopt);
    engine_->MeasureNorm();
    engine_->Update();
    if (before && clipping.settings.skips_nonfinite == 0) steps_ = *before + 1;
    if (clipping.fails_if_nonfinite) RefuseNonfinite(ReadState());
  });
}

StepState Optimizer::ReadState() {
  const StepState state = engine_->GetState();
  steps_ = state.steps;
  return state;
}

void Optimizer::CountSteps() {
  const uint64_t now = steps_ ? *steps_ : ReadState().steps;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (tensors_[i].g.is_present() || tensors_[i].count == 0) tensor_steps_[i] += now - counted_at_;
  }
  counted_at_ = now;
}

StepState Optimizer::GetState() {
  StepState state;
  context_->queue().WithLock([&] { state = ReadState(); });
  return state;
}

void Optimizer::SetState(const StepState& state) {
  context_->queue().WithLock([&] {
    engine_->SetState(state);
    steps_ = state.steps;
    counted_at_ = state.steps;
    std::ranges::fill(tensor_steps_, state.steps);
    is_laid_out_ = false;
  });
}

std::vector<uint64_t> Optimizer::GetTensorSteps() {
  std::vector<uint64_t> steps;
  context_->queue().WithLock([&] {
    CountSteps();
    steps = tensor_steps_;
  });
  return steps;
}

void Optimizer::SetTensorSteps(std::span<const uint64_t> steps) {
  context_->queue().WithLock([&] {
    CountSteps();
    std::ranges::copy(steps, tensor_steps_.begin());
    is_laid_out_ = false;
  });
}

}  // namespace kiln::impl::optim
