// The host's second pass. It takes a strip at a time, which it widens to floats, updates and
// stores.
#include "core/wide_vectors.hpp"
#include "optim/codes.hpp"
#include "optim/compact.hpp"
#include "optim/stretch.hpp"

namespace kiln::impl::optim {
namespace {

// A strip is short, so that the memory never rests while the processor works on one.
constexpr size_t kStrip = 128;

struct alignas(64) Room : std::array<float, kStrip> {};

float* LoadWeights(Stretch strip, float* __restrict room) {
  const Tensor& t = strip.tensor;
  if (t.p.type == KILN_FLOAT32) return strip.ReadingAhead<float>(t.p);
  const uint16_t* const p = strip.ReadingAhead<uint16_t>(t.p);
  if (t.companion.type == KILN_INT16) {
    const int16_t* const low = strip.ReadingAhead<int16_t>(t.companion);
    for (size_t i = 0; i < strip.size; ++i) room[i] = Joined(p[i], low[i]);
  } else if (t.companion.type == KILN_INT8) {
    const int8_t* const low = strip.ReadingAhead<int8_t>(t.companion);
    for (size_t i = 0; i < strip.size; ++i) room[i] = Joined(p[i], low[i] * 256);
  } else {
    // A master counts only where nobody has written another value to p.
    const float* const master = strip.ReadingAhead<float>(t.companion);
    for (size_t i = 0; i < strip.size; ++i) {
      const float precise = master[i];
      room[i] = ToFloat16(precise) == p[i] ? precise : FromFloat16(p[i]);
    }
  }
  return room;
}

template <typename Low>
void StoreHalves(size_t count, uint16_t* __restrict p, Low* __restrict low, const auto& bits_at) {
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = bits_at(i);
    p[i] = HighHalf(bits);
    low[i] = static_cast<Low>(bits >> (16 - (8 * sizeof(Low))));
  }
}

void StoreWeights(Stretch strip, const float* p, uint32_t noise) {
  const Tensor& t = strip.tensor;
  if (t.p.type != KILN_BFLOAT16) {
    if (t.p.type == KILN_FLOAT16) strip.Store(t.p, [=](size_t i) { return p[i]; });
    if (t.companion.is_present()) strip.Store(t.companion, [=](size_t i) { return p[i]; });
  } else if (t.companion.type == KILN_INT16) {
    StoreHalves(strip.size, strip.In<uint16_t>(t.p), strip.In<uint16_t>(t.companion),
                [=](size_t i) { return BitsWithOneNan(p[i]); });
  } else {
    StoreHalves(strip.size, strip.In<uint16_t>(t.p), strip.In<uint8_t>(t.companion),
                [=](size_t i) { return RoundedAtRandom(p[i], LowBits(NoiseAt(i, noise), 8), 8); });
  }
}

// All else that an update depends on.
struct Rule {
  Group group;
  Progress progress;
  Factor factor;
  uint32_t noise;  // That of the tensor's first element.
};

// These are PyTorch's operations in PyTorch's order, so that they round alike.
template <bool kAmsgrad>
void AdamW(size_t count, const float* __restrict gradients, float* __restrict ps,
           float* __restrict ms, float* __restrict vs, float* __restrict max_vs, const Rule& rule) {
  const Group h = rule.group;
  const Progress progress = rule.progress;
  const Factor factor = rule.factor;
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
    const float ratio = m / (std::sqrt(v) * progress.root_correction + h.eps);
    ps[i] = p * h.decay - progress.step_size * ratio;
  }
}

void UpdateStrip(Stretch strip, float* m, float* v, const Rule& rule) {
  const Tensor& t = strip.tensor;
  Room g_room;
  Room p_room;
  const float* const g = strip.Floats(t.g, g_room.data());
  float* const p = LoadWeights(strip, p_room.data());
  if (t.max_v.is_present()) {
    AdamW<true>(strip.size, g, p, m, v, strip.ReadingAhead<float>(t.max_v), rule);
  } else {
    AdamW<false>(strip.size, g, p, m, v, nullptr, rule);
  }
  StoreWeights(strip, p, NoiseAt(strip.begin, rule.noise));
}

// The moments are bfloat16s, which keep all but `kDropped` of a float's bits.
template <uint32_t kDropped>
void UpdateStrip(Stretch strip, uint16_t* __restrict m, uint16_t* __restrict v, const Rule& rule) {
  Room wide_m;
  Room wide_v;
  for (size_t i = 0; i < strip.size; ++i) {
    wide_m[i] = FromBfloat16(m[i]);
    wide_v[i] = FromBfloat16(v[i]);
  }
  UpdateStrip(strip, wide_m.data(), wide_v.data(), rule);
  const uint32_t first_noise = NoiseAt(strip.begin, rule.noise);
  const auto narrowed = [](float value, uint32_t noise) {
    return static_cast<uint16_t>(RoundedAtRandom(value, noise, kDropped) >> 16);
  };
  for (size_t i = 0; i < strip.size; ++i) {
    const uint32_t noise = NoiseAt(i, first_noise);
    m[i] = narrowed(wide_m[i], LowBits(noise, kDropped));
    v[i] = narrowed(wide_v[i], noise >> (32 - kDropped));
  }
}

void ForEachStrip(Stretch whole, const auto& visit) {
  WithWideVectors([&] { whole.InParts<kStrip>(visit); });
}

void UpdateWithCodes(Stretch piece, const Rule& rule) {
  DecodedMoments decoded;
  Decode(piece, decoded);
  ForEachStrip(piece, [&](Stretch strip) {
    std::ignore = strip.ReadingAhead<uint8_t>(strip.tensor.m);
    std::ignore = strip.ReadingAhead<uint8_t>(strip.tensor.v);
    const size_t start = strip.begin - piece.begin;
    UpdateStrip<20>(strip, &decoded.m[start], &decoded.v[start], rule);
  });
  Encode(decoded, piece);
}

}  // namespace

void UpdateChunk(const Stretch& chunk, const Group& group, const Progress& progress,
                 Factor factor) {
  const Tensor& t = chunk.tensor;
  const Rule rule{
      .group = group, .progress = progress, .factor = factor, .noise = NoiseOfStep(progress.steps)};
  if (t.m.type == KILN_FLOAT32) {
    ForEachStrip(chunk, [&](Stretch strip) {
      UpdateStrip(strip, strip.ReadingAhead<float>(t.m), strip.ReadingAhead<float>(t.v), rule);
    });
  } else if (t.m.type == KILN_BFLOAT16) {
    ForEachStrip(chunk, [&](Stretch strip) {
      UpdateStrip<16>(strip, strip.ReadingAhead<uint16_t>(t.m), strip.ReadingAhead<uint16_t>(t.v),
                      rule);
    });
  } else {
    chunk.InParts<DecodedMoments::kSize>([&](Stretch piece) { UpdateWithCodes(piece, rule); });
  }
}

}  // namespace kiln::impl::optim
