#include "optim/engine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "core/wide_vectors.hpp"
#include "optim/float16.hpp"

namespace kiln::impl::optim {
namespace {

// Every loop below runs over one chunk, without a call or a dependence between its turns, so that
// the compiler turns it into vector instructions. Those give the same bits.
struct Chunk {
  const Tensor& tensor;
  uint64_t begin;
  size_t size;

  template <typename T>
  [[nodiscard]] T* In(const Array& array) const {
    return reinterpret_cast<T*>(array.memory.host) + begin;
  }
};

// Processors' own prefetchers stop at each page, and do not look as far ahead as memory is away.
void ReadAhead(const float* elements, size_t count) {
  constexpr uintptr_t kDistance = 1024;
  constexpr size_t kLine = 64;
  for (size_t byte = 0; byte < count * sizeof(float); byte += kLine) {
    __builtin_prefetch(
        std::bit_cast<const void*>(std::bit_cast<uintptr_t>(elements) + kDistance + byte));
  }
}

using ChunkOfFloats = std::array<float, kChunk>;

// Returns 32-bit gradients where they lie, and widens 16-bit ones into `room`.
const float* GradientsOf(const Chunk& chunk, ChunkOfFloats& room) {
  const Array& g = chunk.tensor.g;
  if (g.type == KILN_FLOAT32) return chunk.In<float>(g);
  const uint16_t* const bits = chunk.In<uint16_t>(g);
  if (g.type == KILN_FLOAT16) {
    for (size_t i = 0; i < chunk.size; ++i) room[i] = FromFloat16(bits[i]);
  } else {
    for (size_t i = 0; i < chunk.size; ++i) room[i] = FromBfloat16(bits[i]);
  }
  return room.data();
}

// Writes value(i) to each of the chunk's elements in an array of any type.
void Store(const Chunk& chunk, const Array& array, const auto& value) {
  const auto store = [&](auto* to, const auto& convert) {
    for (size_t i = 0; i < chunk.size; ++i) to[i] = convert(value(i));
  };
  if (array.type == KILN_FLOAT32) {
    store(chunk.In<float>(array), [](float x) { return x; });
  } else if (array.type == KILN_FLOAT16) {
    store(chunk.In<uint16_t>(array), [](float x) { return ToFloat16(x); });
  } else {
    store(chunk.In<uint16_t>(array), [](float x) { return ToBfloat16(x); });
  }
}

// Adds the upper half of the terms to the lower, again and again, until kLeft remain.
template <size_t kCount, size_t kLeft>
void Fold(float* terms) {
  for (size_t i = 0; i < kCount / 2; ++i) terms[i] += terms[i + (kCount / 2)];
  if constexpr (kCount / 2 > kLeft) Fold<kCount / 2, kLeft>(terms);
}

// Each segment of 256 folds to 16 sums, and those of the 16 segments fold to one. The tree is 12
// deep, which bounds the error; and both vector units and work-groups can follow it.
Partial SumOfScaled(const float* g, size_t size, bool squares, float scale) {
  uint32_t largest = 0;
  std::array<float, 256> sums{};
  for (size_t start = 0; start < size; start += 256) {
    ReadAhead(g + start, 256);
    std::array<float, 256> terms;
    const size_t count = std::min(terms.size(), size - start);
    for (size_t i = 0; i < count; ++i) {
      const float magnitude = std::fabs(g[start + i]);
      largest = std::max(largest, std::bit_cast<uint32_t>(magnitude));
      const float scaled = magnitude * scale;
      terms[i] = squares ? scaled * scaled : scaled;
    }
    std::fill(terms.begin() + count, terms.end(), 0);
    Fold<256, 16>(terms.data());
    std::copy_n(terms.begin(), 16, &sums[start / 16]);
  }
  Fold<256, 1>(sums.data());
  return {.sum = sums[0], .largest = largest};
}

Partial SumOfChunk(const Chunk& chunk, bool squares) {
  ChunkOfFloats room;
  const float* const g = GradientsOf(chunk, room);
  const Partial unscaled = SumOfScaled(g, chunk.size, squares, 1);
  // If the squares may have overflowed or underflowed, the chunk is summed again in other units.
  const int unit = UnitExponent(unscaled.largest);
  if (unit == 0 || unscaled.largest == 0) return unscaled;
  return SumOfScaled(g, chunk.size, squares, PowerOfTwo(-unit));
}

void ScaleChunk(const Chunk& chunk, Factor factor) {
  ChunkOfFloats room;
  const float* const g = GradientsOf(chunk, room);
  Store(chunk, chunk.tensor.g, [&](size_t i) { return g[i] * factor.first * factor.second; });
}

// These are PyTorch's operations in PyTorch's order, so that they round alike.
template <bool kAmsgrad>
void AdamW(size_t count, const float* __restrict gradients, float* __restrict ps,
           float* __restrict ms, float* __restrict vs, float* __restrict max_vs, Group h,
           Factor factor) {
  for (size_t i = 0; i < count; ++i) {
    // All loads come first. One that follows a store at the same offset in another page must wait.
    const float g = gradients[i] * factor.first * (factor.second * h.sign);
    const float p = ps[i];
    float m = ms[i];
    float v = vs[i];
    const float max_v = kAmsgrad ? max_vs[i] : 0;

    // Interpolating from the nearer end keeps the error small beside the result.
    m = h.one_minus_beta1.hi < 0.5F ? m + (h.one_minus_beta1.hi * (g - m))
                                    : g - (h.beta1 * (g - m));
    v = h.beta2 * v + h.one_minus_beta2.hi * g * g;
    ms[i] = m;
    vs[i] = v;
    if constexpr (kAmsgrad) {
      v = std::isnan(max_v) ? max_v : std::max(v, max_v);
      max_vs[i] = v;
    }
    ps[i] = p * h.decay - h.step_size * (m / (std::sqrt(v) * h.root_correction + h.eps));
  }
}

void UpdateChunk(const Chunk& chunk, Group group, Factor factor) {
  const Tensor& t = chunk.tensor;
  ChunkOfFloats room;
  float* const p = chunk.In<float>(t.p);
  float* const m = chunk.In<float>(t.m);
  float* const v = chunk.In<float>(t.v);
  const float* const g = GradientsOf(chunk, room);
  const auto update = [&](size_t i, size_t count) {
    if (t.max_v.is_present()) {
      AdamW<true>(count, g + i, p + i, m + i, v + i, chunk.In<float>(t.max_v) + i, group, factor);
    } else {
      AdamW<false>(count, g + i, p + i, m + i, v + i, nullptr, group, factor);
    }
  };
  constexpr size_t kStrip = 32;
  size_t done = 0;
  for (; done + kStrip <= chunk.size; done += kStrip) {
    for (const float* const array : std::array<const float*, 4>{g, p, m, v})
      ReadAhead(array + done, kStrip);
    update(done, kStrip);
  }
  update(done, chunk.size - done);
  if (t.p_copy.is_present()) Store(chunk, t.p_copy, [&](size_t i) { return p[i]; });
}

class HostEngine final : public Engine {
 public:
  explicit HostEngine(const Threads& threads) : threads_(threads) {}

  void SetTensors(std::span<const Tensor> tensors) override {
    chunks_.clear();
    for (const Tensor& tensor : tensors) {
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
  StepState GetState() override { return state_; }

  void MeasureNorm() override {
    std::vector<Partial> partials(clip_.measured != 0 ? chunks_.size() : 0);
    if (clip_.measured != 0) {
      ForEachChunk(
          [&](uint64_t i) { partials[i] = SumOfChunk(chunks_[i], clip_.norm == KILN_NORM_L2); });
    }
    Decide(partials, clip_, groups_, state_);
  }

  void Scale() override {
    const Factor factor = state_.factor;
    if (state_.skip != 0 || (factor.first == 1 && factor.second == 1)) return;
    ForEachChunk([&](uint64_t i) { ScaleChunk(chunks_[i], factor); });
  }

  void Update() override {
    if (state_.skip != 0) return;
    ForEachChunk([&](uint64_t i) {
      UpdateChunk(chunks_[i], groups_[chunks_[i].tensor.group], state_.factor);
    });
  }

 private:
  void ForEachChunk(const auto& visit) const {
    constexpr uint64_t kGrain = 32;
    ParallelFor(
        chunks_.size(), kGrain, [&](uint64_t i) { WithWideVectors([&] { visit(i); }); }, threads_);
  }

  Threads threads_;
  std::vector<Chunk> chunks_;
  ClipSettings clip_;
  std::vector<Group> groups_;
  StepState state_;
};

}  // namespace

std::unique_ptr<Engine> MakeHostEngine(const Threads& threads) {
  return std::make_unique<HostEngine>(threads);
}

}  // namespace kiln::impl::optim
