// The Poseidon2 permutation of 16 elements, and its steps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace kiln::impl::koalabear {

using State = std::array<uint32_t, 16>;

// The two differ only in the linear layer of their partial rounds.
enum class Permutation : uint8_t { kSp1, kPlonky3 };

void Permute(State& s, Permutation permutation);

// Each four lanes go through the circulant matrix (2 3 1 1). Then each lane gains the sum of the
// lanes in the same place of every four.
void ExternalLayer(State& s);
// There are 8 full rounds, and 20 partial ones after the fourth.
void FullRound(State& s, size_t round);
void PartialRound(State& s, size_t round, Permutation permutation);

// What the kernels take: 16 constants for each full round, and then one for each partial round.
std::span<const uint32_t> RoundConstantsLessPrime();

}  // namespace kiln::impl::koalabear
