// The host's update where the gradients, the weights and the moments are all bfloat16. Arithmetic
// bounds that, so it takes two neighbours as one word: a shift and a mask then widen them, and
// nothing has to move between a vector's lanes.
#pragma once

#include <array>
#include <cstring>
#include <tuple>

#include "optim/formulas.hpp"

namespace kiln::impl::optim {

static_assert(std::endian::native == std::endian::little);

// An array of 16-bit or 8-bit elements. An element comes and goes in the highest bits of a word.
template <typename Element>
class Pairs {
 public:
  explicit Pairs(Element* elements) : elements_(elements) {}

  [[nodiscard]] std::array<uint32_t, 2> Load(size_t pair) const {
    Word word;
    std::memcpy(&word, elements_ + (2 * pair), sizeof word);
    return {uint32_t{word} << kShift, uint32_t{word} >> kBits << kShift};
  }

  void Store(size_t pair, std::array<uint32_t, 2> both) const {
    const auto word = static_cast<Word>((both[0] >> kShift) | (both[1] >> kShift << kBits));
    std::memcpy(elements_ + (2 * pair), &word, sizeof word);
  }

 private:
  using Word = std::conditional_t<sizeof(Element) == 1, uint16_t, uint32_t>;
  static constexpr uint32_t kBits = 8 * sizeof(Element);
  static constexpr uint32_t kShift = 32 - kBits;

  Element* elements_;
};

template <size_t kCount, uint32_t kDropped, typename Master>
void UpdatePairs(const uint16_t* __restrict gs, uint16_t* __restrict ps, Master* __restrict masters,
                 uint16_t* __restrict ms, uint16_t* __restrict vs, const Rule rule,
                 uint32_t first_noise) {
  const auto as_float = [](uint32_t bits) { return std::bit_cast<float>(bits); };
  for (size_t pair = 0; pair < kCount / 2; ++pair) {
    const std::array g = Pairs(gs).Load(pair);
    std::array p = Pairs(ps).Load(pair);
    std::array master = Pairs(masters).Load(pair);
    std::array m = Pairs(ms).Load(pair);
    std::array v = Pairs(vs).Load(pair);
    for (size_t i = 0; i < 2; ++i) {
      const uint32_t noise = NoiseAt((2 * pair) + i, first_noise);
      const Moments now = NextMoments(as_float(g[i]), {as_float(m[i]), as_float(v[i])}, rule);
      std::tie(m[i], v[i]) = Rounded<kDropped>(now, noise);
      const float old_weight = Joined(p[i], static_cast<int32_t>(master[i]) >> 16);
      const uint32_t weight = RoundedFor<Master>(NextWeight(old_weight, now, rule), noise);
      p[i] = WeightOf(weight);
      master[i] = weight << 16;
    }
    Pairs(ms).Store(pair, m);
    Pairs(vs).Store(pair, v);
    Pairs(ps).Store(pair, p);
    Pairs(masters).Store(pair, master);
  }
}

}  // namespace kiln::impl::optim
