// The host's second pass. It takes a strip at a time, which it widens to floats, updates and
// stores.
#include "core/wide_vectors.hpp"
#include "optim/codes.hpp"
#include "optim/pairs.hpp"
#include "optim/stretch.hpp"

namespace kiln::impl::optim {
namespace {

// A strip is short, so that the memory never rests while the processor works on one. With float32
// moments, which move the most bytes, it is half as long.
constexpr size_t kStrip = 128;

struct alignas(64) Room : std::array<float, kStrip> {};

float* LoadWeights(Stretch strip, float* __restrict room) {
  const Tensor& t = strip.tensor;
  if (t.p.type == KILN_FLOAT32) return strip.ReadingAhead<float>(t.p);
  const uint16_t* const p = strip.ReadingAhead<uint16_t>(t.p);
  if (t.companion.type == KILN_INT16) {
    const int16_t* const low = strip.ReadingAhead<int16_t>(t.companion);
    for (size_t i = 0; i < strip.size; ++i) room[i] = Joined(uint32_t{p[i]} << 16, low[i]);
  } else if (t.companion.type == KILN_INT8) {
    const int8_t* const low = strip.ReadingAhead<int8_t>(t.companion);
    for (size_t i = 0; i < strip.size; ++i) room[i] = Joined(uint32_t{p[i]} << 16, low[i] * 256);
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

template <typename Master>
void StoreHalves(size_t count, const float* weights, uint32_t noise, uint16_t* __restrict p,
                 Master* __restrict master) {
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = RoundedFor<Master>(weights[i], NoiseAt(i, noise));
    p[i] = static_cast<uint16_t>(WeightOf(bits) >> 16);
    master[i] = static_cast<Master>(bits >> (16 - (8 * sizeof(Master))));
  }
}

void StoreWeights(Stretch strip, const float* p, uint32_t noise) {
  const Tensor& t = strip.tensor;
  if (t.p.type != KILN_BFLOAT16) {
    if (t.p.type == KILN_FLOAT16) strip.Store(t.p, [=](size_t i) { return p[i]; });
    if (t.companion.is_present()) strip.Store(t.companion, [=](size_t i) { return p[i]; });
  } else if (t.companion.type == KILN_INT16) {
    StoreHalves(strip.size, p, noise, strip.In<uint16_t>(t.p), strip.In<int16_t>(t.companion));
  } else {
    StoreHalves(strip.size, p, noise, strip.In<uint16_t>(t.p), strip.In<int8_t>(t.companion));
  }
}

template <bool kAmsgrad>
void AdamW(size_t count, const float* __restrict g, float* __restrict p, float* __restrict m,
           float* __restrict v, float* __restrict max_v, const Rule rule) {
  for (size_t i = 0; i < count; ++i) {
    // All loads come first. One that follows a store at the same offset in another page must wait.
    const float weight = p[i];
    const float largest = kAmsgrad ? max_v[i] : 0;
    Moments now = NextMoments(g[i], {m[i], v[i]}, rule);
    m[i] = now.m;
    v[i] = now.v;
    if constexpr (kAmsgrad) {
      now.v = std::isnan(largest) ? largest : std::max(now.v, largest);
      max_v[i] = now.v;
    }
    p[i] = NextWeight(weight, now, rule);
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

// The moments are bfloat16s, which keep all but `kDropped` of a float's bits. `Master` is the type
// that usually goes with those.
template <uint32_t kDropped, typename Master>
void UpdateStrip(Stretch strip, uint16_t* __restrict m, uint16_t* __restrict v, const Rule& rule) {
  const Tensor& t = strip.tensor;
  const uint32_t noise = NoiseAt(strip.begin, rule.noise);
  const bool suits_pairs =
      strip.size == kStrip && t.g.type == KILN_BFLOAT16 && t.p.type == KILN_BFLOAT16 &&
      ElementBytes(t.companion.type) == sizeof(Master) && !t.max_v.is_present();
  if (suits_pairs) {
    UpdatePairs<kStrip, kDropped>(strip.ReadingAhead<uint16_t>(t.g),
                                  strip.ReadingAhead<uint16_t>(t.p),
                                  strip.ReadingAhead<Master>(t.companion), m, v, rule, noise);
    return;
  }
  Room wide_m;
  Room wide_v;
  for (size_t i = 0; i < strip.size; ++i) {
    wide_m[i] = FromBfloat16(m[i]);
    wide_v[i] = FromBfloat16(v[i]);
  }
  UpdateStrip(strip, wide_m.data(), wide_v.data(), rule);
  for (size_t i = 0; i < strip.size; ++i) {
    const auto [m_bits, v_bits] = Rounded<kDropped>({wide_m[i], wide_v[i]}, NoiseAt(i, noise));
    m[i] = static_cast<uint16_t>(m_bits >> 16);
    v[i] = static_cast<uint16_t>(v_bits >> 16);
  }
}

template <size_t kSize = kStrip>
void ForEachStrip(Stretch whole, const auto& visit) {
  WithWideVectors([&] { whole.InParts<kSize>(visit); });
}

void UpdateWithCodes(Stretch piece, const Rule& rule) {
  DecodedMoments decoded;
  Decode(piece, decoded);
  ForEachStrip(piece, [&](Stretch strip) {
    std::ignore = strip.ReadingAhead<uint8_t>(strip.tensor.m);
    std::ignore = strip.ReadingAhead<uint8_t>(strip.tensor.v);
    const size_t start = strip.begin - piece.begin;
    UpdateStrip<20, int8_t>(strip, &decoded.m[start], &decoded.v[start], rule);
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
    ForEachStrip<kStrip / 2>(chunk, [&](Stretch strip) {
      UpdateStrip(strip, strip.ReadingAhead<float>(t.m), strip.ReadingAhead<float>(t.v), rule);
    });
  } else if (t.m.type == KILN_BFLOAT16) {
    ForEachStrip(chunk, [&](Stretch strip) {
      UpdateStrip<16, int16_t>(strip, strip.ReadingAhead<uint16_t>(t.m),
                               strip.ReadingAhead<uint16_t>(t.v), rule);
    });
  } else {
    chunk.InParts<DecodedMoments::kSize>([&](Stretch piece) { UpdateWithCodes(piece, rule); });
  }
}

}  // namespace kiln::impl::optim
