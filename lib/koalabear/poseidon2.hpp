// The Poseidon2 permutation of 16 elements, and its steps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cl/koalabear/shared.h"

namespace kiln::impl::koalabear {

using State = std::array<uint32_t, 16>;

// The two differ only in the linear layer of their partial rounds.
enum class Permutation : uint8_t { kSp1, kPlonky3 };

void Permute(State& s, Permutation permutation);

// Each four lanes go through the circulant matrix (2 3 1 1). Then each lane gains the sum of the
// lanes in the same place of every four.
void ExternalLayer(State& s);
// The partial rounds come after the fourth full one.
void FullRound(State& s, size_t round);
void PartialRound(State& s, size_t round, Permutation permutation);

// The span has one element.
std::span<const Poseidon2Constants> ConstantsForKernels();

}  // namespace kiln::impl::koalabear
