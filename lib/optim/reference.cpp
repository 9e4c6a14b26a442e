#include "optim/engine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/parallel.hpp"
#include "core/wide_vectors.hpp"
#include "optim/stretch.hpp"

namespace kiln::impl::optim {
namespace {

// Adds the upper half of the terms to the lower, again and again, until kLeft remain.
template <size_t kCount, size_t kLeft>
void Fold(float* terms) {
  for (size_t i = 0; i < kCount / 2; ++i) terms[i] += terms[i + (kCount / 2)];
  if constexpr (kCount / 2 > kLeft) Fold<kCount / 2, kLeft>(terms);
}

// Each segment of 256 folds to 16 sums, and those of the 16 segments fold to one. The tree is 12
// deep, which bounds the error; and both vector units and work-groups can follow it.
Partial SumOfScaled(const Stretch& chunk, bool squares, float scale) {
  constexpr size_t kSegment = 256;
  uint32_t largest = 0;
  std::array<float, 256> sums{};
  chunk.InParts<kSegment>([&](Stretch segment) {
    const size_t count = segment.size;
    alignas(64) std::array<float, kSegment> room;
    alignas(64) std::array<float, kSegment> terms;
    // One array alone passes four times as fast as an update's.
    const float* const g = segment.Floats(chunk.tensor.g, room.data(), 4 * Stretch::kUsualDistance);
    for (size_t i = 0; i < count; ++i) {
      const float magnitude = std::fabs(g[i]);
      largest = std::max(largest, std::bit_cast<uint32_t>(magnitude));
      const float scaled = magnitude * scale;
      terms[i] = squares ? scaled * scaled : scaled;
    }
    std::fill(terms.begin() + count, terms.end(), 0);
    Fold<kSegment, 16>(terms.data());
    std::copy_n(terms.begin(), 16, &sums[(segment.begin - chunk.begin) / 16]);
  });
  Fold<256, 1>(sums.data());
  return {.sum = sums[0], .largest = largest};
}

Partial SumOfChunk(const Stretch& chunk, bool squares) {
  const Partial unscaled = SumOfScaled(chunk, squares, 1);
  // If the squares may have overflowed or underflowed, the chunk is summed again in other units.
  const int unit = UnitExponent(unscaled.largest);
  if (unit == 0 || unscaled.largest == 0) return unscaled;
  return SumOfScaled(chunk, squares, PowerOfTwo(-unit));
}

void ScaleChunk(const Stretch& chunk, Factor factor) {
  std::array<float, kChunk> room;
  const float* const g = chunk.Floats(chunk.tensor.g, room.data());
  chunk.Store(chunk.tensor.g, [=](size_t i) { return g[i] * factor.first * factor.second; });
}

class HostEngine final : public Engine {
 public:
  explicit HostEngine(const Threads& threads) : threads_(threads) {}

  void SetTensors(std::span<const Tensor> tensors) override {
    tensors_ = tensors;
    chunks_.clear();
    for (const Tensor& tensor : tensors) {
      if (tensor.rests()) continue;
      for (uint64_t begin = 0; begin < tensor.count; begin += kChunk) {
        chunks_.push_back({.tensor = tensor,
                           .begin = begin,
                           .size = std::min<uint64_t>(tensor.count - begin, kChunk)});
      }
    }
  }

  void SetSettings(const ClipSettings& clip, std::span<const Group> groups) override {
    clip_ = clip;
    groups_.assign(groups.begin(), groups.end());
  }

  void SetState(const StepState& state) override { state_ = state; }
  void SetProgress(std::span<const Progress> of_each_tensor) override {
    progress_.assign(of_each_tensor.begin(), of_each_tensor.end());
  }
  StepState GetState() override { return state_; }
  std::vector<Progress> GetProgress() override { return progress_; }

  void Decide(const Signals& signals) override {
    std::vector<Partial> partials(clip_.measured != 0 ? chunks_.size() : 0);
    InParallel(partials.size(), [&](uint64_t i) {
      WithWideVectors([&] { partials[i] = SumOfChunk(chunks_[i], clip_.norm == KILN_NORM_L2); });
    });
    Conclude(partials, clip_, signals, state_);
    if (state_.skip == 0 && !groups_.empty()) CountUpdates(tensors_, groups_, progress_);
  }

  void Scale() override {
    const Factor factor = state_.factor;
    if (state_.skip != 0 || (factor.first == 1 && factor.second == 1)) return;
    InParallel(chunks_.size(),
               [&](uint64_t i) { WithWideVectors([&] { ScaleChunk(chunks_[i], factor); }); });
  }

  void Update() override {
    if (state_.skip != 0) return;
    InParallel(chunks_.size(), [&](uint64_t i) {
      const Tensor& tensor = chunks_[i].tensor;
      const Progress& progress = progress_[&tensor - tensors_.data()];
      UpdateChunk(chunks_[i], groups_[tensor.group], progress, state_.factor);
    });
  }

 private:
  void InParallel(uint64_t chunks, const std::function<void(uint64_t)>& visit) const {
    // Reading ahead is wasted at the end of each share, so they are as long as balance allows.
    const uint64_t share = std::clamp<uint64_t>(chunks / 256, 32, 128);
    ParallelFor(chunks, share, visit, threads_);
  }

  Threads threads_;
  std::span<const Tensor> tensors_;
  std::vector<Stretch> chunks_;
  ClipSettings clip_;
  std::vector<Group> groups_;
  StepState state_;
  std::vector<Progress> progress_;
};

}  // namespace

std::unique_ptr<Engine> MakeHostEngine(const Threads& threads) {
  return std::make_unique<HostEngine>(threads);
}

}  // namespace kiln::impl::optim
