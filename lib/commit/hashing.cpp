#include "commit/hashing.hpp"

#include <algorithm>

#include "core/sizes.hpp"
#include "koalabear/field.hpp"

namespace kiln::impl::commit {
namespace {

Digest HashIntegers(std::span<const uint64_t> integers, Permutation permutation) {
  std::vector<uint32_t> words;
  for (const uint64_t integer : integers)
    words.push_back(koalabear::FromCanonical(static_cast<uint32_t>(integer)));
  return Hash(words, permutation);
}

}  // namespace

void Absorb(koalabear::State& state, std::span<const uint32_t> run, Permutation permutation) {
  std::ranges::copy(run, state.begin());
  Permute(state, permutation);
}

Digest DigestOf(const koalabear::State& state) {
  Digest digest;
  std::copy_n(state.begin(), digest.size(), digest.begin());
  return digest;
}

Digest Hash(std::span<const uint32_t> words, Permutation permutation) {
  koalabear::State state{};
  for (size_t done = 0; done < words.size(); done += kRunColumns)
    Absorb(state, words.subspan(done, std::min<size_t>(kRunColumns, words.size() - done)),
           permutation);
  return DigestOf(state);
}

Digest Compress(const Digest& left, const Digest& right, Permutation permutation) {
  koalabear::State state;
  std::ranges::copy(right, state.begin() + kDigestWords);
  Absorb(state, left, permutation);
  return DigestOf(state);
}

std::optional<Digest> Climb(const Digest& leaf, uint64_t row, std::span<const Digest> siblings,
                            Permutation permutation) {
  Digest node = leaf;
  for (const Digest& sibling : siblings) {
    if (!AreElements(sibling)) return std::nullopt;
    node =
        row % 2 == 0 ? Compress(node, sibling, permutation) : Compress(sibling, node, permutation);
    row /= 2;
  }
  return node;
}

bool AreElements(std::span<const uint32_t> words) {
  return std::ranges::all_of(words, [](uint32_t word) { return word < koalabear::kPrime; });
}

uint64_t Layout::width() const { return DivideUp(cells, uint64_t{1} << log_stacking_height); }

Digest Layout::InnerOf(const Digest& root) const {
  const std::array<uint64_t, 2> shape{log_rows(), width()};
  return Compress(root, HashIntegers(shape, permutation), permutation);
}

// Two more tables account for the padding, even if there is none.
Digest Layout::CommitmentOf(const Digest& inner) const {
  const uint64_t padding = (width() << log_stacking_height) - cells;
  const uint64_t max_rows = uint64_t{1} << log_max_rows;
  const uint64_t full_columns = std::max<uint64_t>(1, DivideUp(padding, max_rows)) - 1;
  std::vector all = tables;
  all.push_back({.height = max_rows, .width = full_columns});
  all.push_back({.height = padding - (full_columns * max_rows), .width = 1});

  std::vector<uint64_t> list{all.size()};
  for (const kiln_commit_table& table : all) list.push_back(table.height);
  for (const kiln_commit_table& table : all) list.push_back(table.width);
  return Compress(inner, HashIntegers(list, permutation), permutation);
}

}  // namespace kiln::impl::commit
