// AdamW for one element, on the host.
#pragma once

#include <utility>

#include "optim/compact.hpp"

namespace kiln::impl::optim {

// All else that an update depends on.
struct Rule {
  Group group;
  Progress progress;
  Factor factor;
  uint32_t noise;  // That of the tensor's first element.
};

struct Moments {
  float m, v;
};

// These two are PyTorch's operations in PyTorch's order, so that they round alike.
inline Moments NextMoments(float gradient, Moments old, const Rule& rule) {
  const Group& h = rule.group;
  const float g = gradient * rule.factor.first * (rule.factor.second * h.sign);
  // Interpolating from the nearer end keeps the error small beside the result.
  return {.m = h.one_minus_beta1.hi < 0.5F ? old.m + (h.one_minus_beta1.hi * (g - old.m))
                                           : g - (h.beta1 * (g - old.m)),
          .v = (h.beta2 * old.v) + (h.one_minus_beta2.hi * g * g)};
}

inline float NextWeight(float p, Moments now, const Rule& rule) {
  const float ratio = now.m / ((std::sqrt(now.v) * rule.progress.root_correction) + rule.group.eps);
  return (p * rule.group.decay) - (rule.progress.step_size * ratio);
}

// Rounds each to a float that lacks its lowest `kDropped` bits. They take different bits of the
// noise.
template <uint32_t kDropped>
std::pair<uint32_t, uint32_t> Rounded(Moments moments, uint32_t noise) {
  return {RoundedAtRandom(moments.m, LowBits(noise, kDropped), kDropped),
          RoundedAtRandom(moments.v, noise >> (32 - kDropped), kDropped)};
}

// Rounds a weight to the bits that a bfloat16 and its master have.
template <typename Master>
uint32_t RoundedFor(float weight, uint32_t noise) {
  constexpr uint32_t kDropped = 16 - (8 * sizeof(Master));
  return RoundedAtRandom(weight, LowBits(noise, kDropped), kDropped);
}

}  // namespace kiln::impl::optim
