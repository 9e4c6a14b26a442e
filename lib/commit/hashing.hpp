// The hashes of a commitment, on the host. A verifier needs nothing else.
#pragma once

#include <optional>
#include <vector>

#include "cl/commit/shared.h"
#include "kiln/commit.h"
#include "koalabear/poseidon2.hpp"

namespace kiln::impl::commit {

using koalabear::Permutation;
using Digest = std::array<uint32_t, kDigestWords>;

// Overwrites the first lanes with a run of up to eight words, and permutes.
void Absorb(koalabear::State& state, std::span<const uint32_t> run, Permutation permutation);
Digest DigestOf(const koalabear::State& state);
Digest Hash(std::span<const uint32_t> words, Permutation permutation);
Digest Compress(const Digest& left, const Digest& right, Permutation permutation);

// The root that a leaf and its siblings lead to. There is none if a sibling has a bad word.
std::optional<Digest> Climb(const Digest& leaf, uint64_t row, std::span<const Digest> siblings,
                            Permutation permutation);

// A word of p or more would hash like a smaller one, so none may pass for an element.
bool AreElements(std::span<const uint32_t> words);

// A checked kiln_commit_layout.
struct Layout {
  [[nodiscard]] uint32_t log_rows() const { return log_stacking_height + log_blowup; }
  [[nodiscard]] uint64_t width() const;

  // The two steps from the root to the commitment, which bind the shapes.
  [[nodiscard]] Digest InnerOf(const Digest& root) const;
  [[nodiscard]] Digest CommitmentOf(const Digest& inner) const;

  uint32_t log_stacking_height = 0;
  uint32_t log_blowup = 0;
  uint32_t log_max_rows = 0;
  Permutation permutation = Permutation::kSp1;
  std::vector<kiln_commit_table> tables{};
  uint64_t cells = 0;
};

}  // namespace kiln::impl::commit
