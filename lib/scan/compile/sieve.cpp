// The probes of cl/scan/sieve.cl, and the choice of those that it makes first.
#include "scan/compile/filter.hpp"

#include <cmath>

namespace kiln::impl::scan {
namespace {

// Bit p is for the low half at place p, and bit kPlaces + p for the high one.
using ProbeSet = uint32_t;
constexpr uint32_t kProbes = 2 * kPlaces;

int LowsIn(ProbeSet probes) { return std::popcount(probes % (1 << kPlaces)); }

// Estimates what the sieve costs with some probes in its first pass.
class Costs {
 public:
  explicit Costs(const Sieve& sieve) {
    for (size_t group = 0; group < kGroups; ++group) {
      for (size_t place = 0; place < kPlaces; ++place) {
        const Symbols low = Passing(sieve.lows[place], group, 0);
        const Symbols high = Passing(sieve.highs[place], group, 4);
        passing_[group][place] = {kCertain, SharesOf(low), SharesOf(high), SharesOf(low & high)};
      }
    }
  }

  // Roughly the cycles that a vector of 64 bytes takes.
  [[nodiscard]] float Cycles(ProbeSet first) const {
    constexpr float kOfALow = 1;
    constexpr float kOfAHigh = 1.3F;
    constexpr float kOfSecondPass = 15;
    constexpr float kOfACandidate = 25;
    const auto lows = static_cast<float>(LowsIn(first));
    const auto highs = static_cast<float>(std::popcount(first >> kPlaces));
    return (lows * kOfALow) + (highs * kOfAHigh) +
           (std::min(1.0F, 64 * ChanceOfHit(first)) * kOfSecondPass) +
           (64 * ChanceOfHit(~ProbeSet{0}) * kOfACandidate);
  }

 private:
  static Symbols Passing(const Probe& probe, size_t group, uint32_t shift) {
    Symbols bytes;
    for (uint32_t byte = 0; byte < 256; ++byte) {
      if ((probe.rejects[(byte >> shift) % 16] >> group & 1) == 0) bytes |= Symbols::Of(byte);
    }
    return bytes;
  }

  [[nodiscard]] float ChanceOfHit(ProbeSet probes) const {
    float chance = 0;
    for (const auto& group : passing_) {
      Shares product = kCertain;
      for (size_t place = 0; place < kPlaces; ++place) {
        const Shares& shares =
            group[place][(probes >> place & 1) + (2 * (probes >> (kPlaces + place) & 1))];
        for (size_t t = 0; t < kTextKindCount; ++t) product[t] *= shares[t];
      }
      chance += Blend(product);
    }
    return chance;
  }

  // For each group and place, the share of bytes that pass no probe, the low, the high, and both.
  std::array<std::array<std::array<Shares, 4>, kPlaces>, kGroups> passing_{};
};

// Leaves out one probe after another, each time the one that is missed least.
ProbeSet FirstProbes(const Costs& costs) {
  constexpr float kCyclesOfTables = 36;
  std::pair<float, ProbeSet> best{kCyclesOfTables, 0};
  for (ProbeSet left = (1 << kProbes) - 1; std::popcount(left) > kLeastLows;) {
    std::pair<float, ProbeSet> fewer{HUGE_VALF, 0};
    for (uint32_t probe = 0; probe < kProbes; ++probe) {
      const ProbeSet without = left & ~(1U << probe);
      if (without != left && LowsIn(without) >= kLeastLows)
        fewer = std::min(fewer, {costs.Cycles(without), without});
    }
    best = std::min(best, fewer);
    left = fewer.second;
  }
  return best.second;
}

uint32_t MoveToFront(std::span<Probe> probes, ProbeSet first) {
  const auto rest = std::ranges::stable_partition(
      probes, [&](const Probe& probe) { return (first >> probe.place & 1) != 0; });
  return static_cast<uint32_t>(probes.size() - rest.size());
}

}  // namespace

Sieve BuildSieve(std::span<const Outline> windows, std::span<const uint32_t> groups) {
  const auto probe_of = [&](auto Outline::* halves, uint32_t place) {
    std::array<uint32_t, kGroups> allowed{};
    for (size_t i = 0; i < windows.size(); ++i) allowed[groups[i]] |= (windows[i].*halves)[place];
    Probe probe{.rejects = {}, .place = place, .padding = 0};
    for (size_t i = 0; i < std::size(probe.rejects); ++i) {
      for (size_t group = 0; group < kGroups; ++group) {
        probe.rejects[i] |= static_cast<uint8_t>((~allowed[group] >> (i % 16) & 1) << group);
      }
    }
    return probe;
  };
  Sieve sieve{};
  for (uint32_t place = 0; place < kPlaces; ++place) {
    sieve.lows[place] = probe_of(&Outline::lows, place);
    sieve.highs[place] = probe_of(&Outline::highs, place);
  }
  const ProbeSet first = FirstProbes(Costs(sieve));
  sieve.first_lows = MoveToFront(sieve.lows, first);
  sieve.first_highs = MoveToFront(sieve.highs, first >> kPlaces);
  return sieve;
}

}  // namespace kiln::impl::scan
