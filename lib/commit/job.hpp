// The one piece of work behind every call, which the host's reference or a device then does.
#pragma once

#include "commit/hashing.hpp"
#include "runtime/work/memory_view.hpp"

namespace kiln::impl::commit {

// Columns of 2^log_height words, one after another. The last may lack its end, which reads as
// zeros.
struct Matrix {
  // The memory from a column's start to the end of its piece.
  [[nodiscard]] MemoryView From(uint64_t column) const;
  // The words that a column has, from a row on.
  [[nodiscard]] MemoryView Part(uint64_t column, uint64_t row, uint64_t rows) const;
  [[nodiscard]] uint64_t height() const { return uint64_t{1} << log_height; }

  uint32_t log_height = 0;
  uint64_t width = 0;
  // A kept codeword may be too large for one allocation. All pieces but the last have the same
  // number of whole runs.
  std::vector<MemoryView> pieces{};
};

// A matrix whose rows can be made from `cells`.
struct Codeword {
  // The rows are the values of the cells' polynomials.
  static Codeword Encoding(const Matrix& cells, uint32_t log_blowup) {
    return {.cells = cells, .layers = cells.log_height, .log_rows = cells.log_height + log_blowup};
  }
  // The rows are those of the cells.
  static Codeword Stored(const Matrix& cells) {
    return {.cells = cells, .layers = 0, .log_rows = cells.log_height};
  }

  [[nodiscard]] uint64_t rows() const { return uint64_t{1} << log_rows; }

  Matrix cells{};
  uint32_t layers = 0;  // Of the transform. Each row depends on 2^layers cells of a column.
  uint32_t log_rows = 0;
};

// Makes a codeword block by block, and within a block run by run, so that it need not exist whole.
struct Job {
  [[nodiscard]] bool stores() const { return !output.pieces.empty(); }
  [[nodiscard]] bool makes_all() const { return stores() || hashes; }
  [[nodiscard]] bool only_reads() const { return !makes_all() && codeword.layers == 0; }
  [[nodiscard]] uint64_t block_rows() const;
  // Whether any of `rows` lies in the block that begins at this row.
  [[nodiscard]] bool OpensRowIn(uint64_t block) const;

  Codeword codeword{};
  Matrix output{};  // Gets the codeword, if it has any pieces.
  // The tree, if there is one. Node 1 is the root, and the children of node i are 2i and 2i + 1.
  MemoryView nodes{};
  bool hashes = false;  // Whether the job makes that tree.
  Permutation permutation = Permutation::kSp1;
  std::span<const uint64_t> rows{};  // To be opened.
};

// What a job found for one of its rows.
struct OpenedRow {
  std::vector<uint32_t> values;
  // These are there if the job has a tree.
  Digest leaf{};
  std::vector<Digest> siblings{};
  Digest root{};
};
using Opened = std::vector<OpenedRow>;

// Fails with the place of the first word that is no element. `first` is that of words[0].
void RequireElements(std::span<const uint32_t> words, uint64_t first);

template <typename T = uint32_t>
std::span<T> OnHost(const MemoryView& view) {
  return {reinterpret_cast<T*>(view.host), view.size / sizeof(T)};
}

}  // namespace kiln::impl::commit
