#include "optim/reference.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "optim/decision.hpp"
#include "optim/float16.hpp"

namespace kiln::optim {
namespace {

template <typename T>
T* Elements(const Array& array) {
  return reinterpret_cast<T*>(array.memory.host);
}

float Load(const Array& array, uint64_t i) {
  if (array.type == KILN_FLOAT32) return Elements<float>(array)[i];
  const uint16_t bits = Elements<uint16_t>(array)[i];
  return array.type == KILN_FLOAT16 ? FromFloat16(bits) : FromBfloat16(bits);
}

void Store(const Array& array, uint64_t i, float value) {
  if (array.type == KILN_FLOAT32) {
    Elements<float>(array)[i] = value;
  } else {
    Elements<uint16_t>(array)[i] =
        array.type == KILN_FLOAT16 ? ToFloat16(value) : ToBfloat16(value);
  }
}

struct Chunk {
  const Tensor& tensor;
  uint64_t begin;
  uint64_t end;
};

// Adds the upper half of `terms` to the lower, again and again, until `left` remain.
void Fold(std::span<float, 256> terms, size_t left) {
  for (size_t gap = terms.size() / 2; gap >= left; gap /= 2) {
    for (size_t i = 0; i < gap; ++i) terms[i] += terms[i + gap];
  }
}

// Each segment of 256 folds to 16 sums, and those of the 16 segments fold to one. The tree is 12
// deep, which bounds the error; and both vector units and work-groups can follow it.
Partial SumOfChunk(const Chunk& chunk, bool squares) {
  Partial partial;
  for (uint64_t i = chunk.begin; i < chunk.end; ++i) {
    const float magnitude = std::fabs(Load(chunk.tensor.g, i));
    partial.largest = std::max(partial.largest, std::bit_cast<uint32_t>(magnitude));
  }
  const float scale = PowerOfTwo(-UnitExponent(partial.largest));
  std::array<float, 256> sums{};
  for (uint64_t start = chunk.begin; start < chunk.end; start += 256) {
    std::array<float, 256> terms{};
    for (uint64_t i = start; i < std::min(chunk.end, start + 256); ++i) {
      const float scaled = std::fabs(Load(chunk.tensor.g, i)) * scale;
      terms[i - start] = squares ? scaled * scaled : scaled;
    }
    Fold(terms, 16);
    std::copy_n(terms.begin(), 16, &sums[(start - chunk.begin) / 16]);
  }
  Fold(sums, 1);
  partial.sum = sums[0];
  return partial;
}

// PyTorch's operations, in PyTorch's order.
void AdamW(const Tensor& t, const Group& h, Factor factor, uint64_t i) {
  const float g = Load(t.g, i) * factor.first * (factor.second * h.sign);
  float& p = Elements<float>(t.p)[i];
  float& m = Elements<float>(t.m)[i];
  float& v = Elements<float>(t.v)[i];
  // Interpolating from the nearer end keeps the error small beside the result.
  m = h.one_minus_beta1.hi < 0.5F ? m + (h.one_minus_beta1.hi * (g - m)) : g - (h.beta1 * (g - m));
  v = h.beta2 * v + h.one_minus_beta2.hi * g * g;
  float variance = v;
  if (t.max_v.is_present()) {
    float& max_v = Elements<float>(t.max_v)[i];
    max_v = max_v > v || std::isnan(max_v) ? max_v : v;
    variance = max_v;
  }
  p = p * h.decay - h.step_size * (m / (std::sqrt(variance) * h.root_correction + h.eps));
  if (t.p_copy.is_present()) Store(t.p_copy, i, p);
}

class HostEngine final : public Engine {
 public:
  void SetTensors(std::span<const Tensor> tensors) override {
    chunks_.clear();
    for (const Tensor& tensor : tensors) {
      for (uint64_t begin = 0; begin < tensor.count; begin += kChunk) {
        chunks_.push_back({tensor, begin, std::min(tensor.count, begin + kChunk)});
      }
    }
  }

  void SetSettings(const ClipSettings& clip, std::span<const Group> groups) override {
    clip_ = clip;
    groups_.assign(groups.begin(), groups.end());
  }

  void SetState(const StepState& state) override { state_ = state; }
  StepState GetState() override { return state_; }

  void MeasureNorm() override {
    std::vector<Partial> partials(clip_.measured != 0 ? chunks_.size() : 0);
    ParallelFor(partials.size(), kGrain, [&](uint64_t i) {
      partials[i] = SumOfChunk(chunks_[i], clip_.norm == KILN_NORM_L2);
    });
    Decide(partials, clip_, groups_, state_);
  }

  void Scale() override {
    const Factor factor = state_.factor;
    if (factor.first == 1 && factor.second == 1) return;
    SecondPass([&](const Tensor& t, uint64_t i) {
      Store(t.g, i, Load(t.g, i) * factor.first * factor.second);
    });
  }

  void Update() override {
    SecondPass([&](const Tensor& t, uint64_t i) { AdamW(t, groups_[t.group], state_.factor, i); });
  }

 private:
  static constexpr uint64_t kGrain = 16;

  void SecondPass(const auto& visit) const {
    if (state_.skip != 0) return;
    ParallelFor(chunks_.size(), kGrain, [&](uint64_t index) {
      const Chunk& chunk = chunks_[index];
      for (uint64_t i = chunk.begin; i < chunk.end; ++i) visit(chunk.tensor, i);
    });
  }

  std::vector<Chunk> chunks_;
  ClipSettings clip_;
  std::vector<Group> groups_;
  StepState state_;
};

}  // namespace

std::unique_ptr<Engine> MakeHostEngine() { return std::make_unique<HostEngine>(); }

}  // namespace kiln::optim
