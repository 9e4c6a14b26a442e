#include "scan/compile/odds.hpp"

#include "scan/compile/textures.hpp"

namespace kiln::impl::scan {
namespace {

constexpr size_t kPairs = size_t{kCodes} * kCodes;

// The triples of codes that one rule spells, without repeats.
std::vector<uint32_t> TriplesOf(const Automaton& automaton) {
  constexpr uint32_t kNoLetter = kCodes;
  std::vector<uint32_t> letters;
  for (const Symbols& set : automaton.sets) {
    const Codes codes = set.HasAtMost(2) ? CodesOf(set) : 0;
    letters.push_back(std::has_single_bit(codes) ? static_cast<uint32_t>(std::countr_zero(codes))
                                                 : kNoLetter);
  }
  const auto letter = [&](uint32_t p) { return letters[automaton.positions[p].set]; };
  // The first ways on are enough, and keep this linear.
  const auto after = [&](uint32_t p) {
    const std::span<const uint32_t> all = automaton.follow[p];
    return all.first(letter(p) == kNoLetter ? 0 : std::min<size_t>(all.size(), 4));
  };
  std::vector<uint32_t> triples;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    for (const uint32_t q : after(p)) {
      for (const uint32_t r : after(q)) {
        const uint32_t pair = (kCodes * letter(p)) + letter(q);
        if (letter(r) != kNoLetter) triples.push_back((kCodes * pair) + letter(r));
      }
    }
  }
  std::ranges::sort(triples);
  triples.erase(std::ranges::unique(triples).begin(), triples.end());
  return triples;
}

}  // namespace

Odds::Odds(std::span<const Automaton> automata) : pairs_(kPairs), triples_(kPairs * kCodes) {
  for (const Automaton& automaton : automata) {
    for (const uint32_t triple : TriplesOf(automaton)) {
      ++triples_[triple];
      ++pairs_[triple / kCodes];
    }
  }
}

float Odds::Of(const Window& window) const {
  Shares product = kCertain;
  std::array<Codes, 2> before{};
  Symbols everywhere = kAnyByte;
  float without_last = 0;
  for (const Symbols& place : window) {
    if (&place == &window.back()) without_last = Blend(product);
    if (place == kAnyByte) {
      before = {};
      continue;
    }
    Shares shares = SharesOf(place);
    // Only a few letters spell something.
    const Codes letters = place.HasAtMost(6) ? CodesOf(place) : 0;
    shares[kProse] = std::max(shares[kProse], OfFollowing(before[0], before[1], letters));
    for (size_t t = 0; t < kTextureCount; ++t) product[t] *= shares[t];
    before = {before[1], letters};
    everywhere = everywhere & place;
  }
  // Half the time the filter does not see the last place, but a false hit is cheaper than a walk.
  return Blend(product) + (without_last / 8) + (everywhere.empty() ? 0 : kChanceOfRuns);
}

float Odds::OfFollowing(Codes first, Codes second, Codes third) const {
  // The rule at hand is no evidence, and a few others are little.
  constexpr float kDoubt = 4;
  float best = 0;
  ForEachCode(first, [&](uint32_t a) {
    ForEachCode(second, [&](uint32_t b) {
      const uint32_t pair = (kCodes * a) + b;
      uint32_t others = 0;
      ForEachCode(third,
                  [&](uint32_t c) { others += std::max(triples_[(kCodes * pair) + c], 1U) - 1; });
      best =
          std::max(best, static_cast<float>(others) / (static_cast<float>(pairs_[pair]) + kDoubt));
    });
  });
  return best;
}

}  // namespace kiln::impl::scan
