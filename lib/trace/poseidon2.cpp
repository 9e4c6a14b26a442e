#include "trace/poseidon2.hpp"

#include <algorithm>

#include "koalabear/poseidon2.hpp"

namespace kiln::impl::trace {

using namespace koalabear;

void Poseidon2Row(std::span<const uint32_t, 16> input, std::span<uint32_t, kPoseidon2Width> row) {
  constexpr std::array<size_t, 8> kAfterFullRound{16, 32, 48, 128, 80, 96, 112, 163};
  constexpr size_t kAfterPartialRounds = 64;
  constexpr size_t kFirstLanes = 144;
  State s;
  std::ranges::copy(input, s.begin());
  std::ranges::copy(s, row.begin());
  ExternalLayer(s);
  for (size_t round = 0; round < 8; ++round) {
    FullRound(s, round);
    std::ranges::copy(s, &row[kAfterFullRound[round]]);
    if (round != 3) continue;
    for (size_t partial = 0; partial < 20; ++partial) {
      PartialRound(s, partial, Permutation::kSp1);
      if (partial < 19) row[kFirstLanes + partial] = s[0];
    }
    std::ranges::copy(s, &row[kAfterPartialRounds]);
  }
}

}  // namespace kiln::impl::trace
