#include "commit/reference.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/wide_vectors.hpp"
#include "koalabear/field.hpp"

namespace kiln::impl::commit {
namespace {

using namespace koalabear;

// Fewer permutations are not worth a thread.
constexpr uint64_t kHashGrain = 256;

// Row j has the value at g^rev(j), where g generates as many points as there are rows, and rev
// reverses the bits of a row's number. That point does not depend on the number of rows.
uint32_t PointOf(uint64_t row) {
  uint32_t point = kOne;
  for (uint32_t bit = 0; bit < kTwoAdicity; ++bit) {
    if ((row >> bit) % 2 == 0) continue;
    point = Multiply(point, Power(kRootOfUnity, 1U << (kTwoAdicity - 1 - bit)));
  }
  return point;
}

uint32_t CellAt(std::span<const uint32_t> column, uint64_t row) {
  return row < column.size() ? column[row] : 0;
}

// Turns a polynomial modulo x^size - t^2 into its remainders modulo x^(size/2) - t and
// x^(size/2) + t, and so on down to its values. `block` counts such parts of the whole codeword.
void Transform(std::span<uint32_t> words, uint64_t block, std::span<const uint32_t> twiddles) {
  if (words.size() == 1) return;
  const std::span low = words.first(words.size() / 2);
  const std::span high = words.last(words.size() / 2);
  const uint32_t twiddle = twiddles[block];
  for (size_t i = 0; i < low.size(); ++i) {
    const uint32_t term = Multiply(high[i], twiddle);
    high[i] = Subtract(low[i], term);
    low[i] = Add(low[i], term);
  }
  Transform(low, 2 * block, twiddles);
  Transform(high, (2 * block) + 1, twiddles);
}

class HostJob {
 public:
  HostJob(const Job& job, const Control& control)
      : job_(job),
        cells_(job.codeword.cells),
        control_(control),
        nodes_(OnHost<Digest>(job.nodes)),
        twiddles_(Twiddles(job.codeword.layers != 0 ? job.codeword.rows() : 0)),
        opened_(job.rows.size(), {.values = std::vector<uint32_t>(cells_.width)}) {}

  Opened Run() {
    if (job_.only_reads()) {
      ReadValues();
    } else {
      RequireElements(OnHost(cells_.From(0)), 0);
      for (uint64_t block = 0; block < job_.codeword.rows(); block += job_.block_rows()) {
        if (job_.makes_all() || job_.OpensRowIn(block)) MakeBlock(block);
      }
    }
    if (job_.hashes) CompressLevels();
    if (!nodes_.empty()) ReadPaths();
    return std::move(opened_);
  }

 private:
  [[nodiscard]] std::span<const uint32_t> ColumnAt(uint64_t column) const {
    return OnHost(cells_.Part(column, 0, cells_.height()));
  }

  void MakeBlock(uint64_t block) {
    const uint64_t rows = job_.block_rows();
    sponges_.assign(job_.hashes ? rows : 0, State{});
    for (uint64_t first = 0; first < cells_.width; first += kRunColumns) {
      run_.resize(std::min<uint64_t>(kRunColumns, cells_.width - first));
      ParallelFor(run_.size(), rows < 4096 ? kRunColumns : 1,
                  [&](uint64_t i) { MakeColumn(first + i, block, run_[i]); });
      ParallelFor(sponges_.size(), kHashGrain, [&](uint64_t row) { AbsorbRow(row); });
    }
    for (uint64_t row = 0; row < sponges_.size(); ++row)
      nodes_[job_.codeword.rows() + block + row] = DigestOf(sponges_[row]);
  }

  // A polynomial of low degree is its own remainder, so every block starts from the coefficients.
  void MakeColumn(uint64_t column, uint64_t block, std::vector<uint32_t>& words) {
    control_.ThrowIfCancelled();
    const std::span cells = ColumnAt(column);
    words.resize(job_.block_rows());
    for (uint64_t row = 0; row < words.size(); ++row)
      words[row] = CellAt(cells, (block + row) & (cells_.height() - 1));
    const uint64_t size = uint64_t{1} << job_.codeword.layers;
    for (uint64_t row = 0; row < words.size(); row += size)
      Transform(std::span(words).subspan(row, size), (block + row) / size, twiddles_);

    if (job_.stores())
      std::ranges::copy(words, OnHost(job_.output.Part(column, block, words.size())).begin());
    for (size_t i = 0; i < job_.rows.size(); ++i) {
      const uint64_t row = job_.rows[i] - block;
      if (row < words.size()) opened_[i].values[column] = words[row];
    }
  }

  void AbsorbRow(uint64_t row) {
    control_.ThrowIfCancelled();
    std::array<uint32_t, kRunColumns> words;
    for (size_t i = 0; i < run_.size(); ++i) words[i] = run_[i][row];
    Absorb(sponges_[row], std::span(words).first(run_.size()), job_.permutation);
  }

  void CompressLevels() {
    for (uint64_t count = job_.codeword.rows() / 2; count != 0; count /= 2) {
      ParallelFor(count, kHashGrain, [&](uint64_t i) {
        control_.ThrowIfCancelled();
        const uint64_t node = count + i;
        nodes_[node] = Compress(nodes_[2 * node], nodes_[(2 * node) + 1], job_.permutation);
      });
    }
  }

  void ReadValues() {
    for (uint64_t column = 0; column < cells_.width; ++column) {
      const std::span cells = ColumnAt(column);
      for (size_t i = 0; i < job_.rows.size(); ++i)
        opened_[i].values[column] = CellAt(cells, job_.rows[i] % cells_.height());
    }
  }

  void ReadPaths() {
    for (size_t i = 0; i < opened_.size(); ++i) {
      const uint64_t leaf = job_.codeword.rows() + job_.rows[i];
      opened_[i].leaf = nodes_[leaf];
      for (uint64_t node = leaf; node != 1; node /= 2)
        opened_[i].siblings.push_back(nodes_[node ^ 1]);
      opened_[i].root = nodes_[1];
    }
  }

  const Job& job_;
  const Matrix& cells_;
  const Control& control_;
  std::span<Digest> nodes_;
  std::vector<uint32_t> twiddles_;
  std::vector<std::vector<uint32_t>> run_;  // The block's part of each column of a run.
  std::vector<State> sponges_;              // One for each row of the block.
  Opened opened_;
};

}  // namespace

std::vector<uint32_t> Twiddles(uint64_t rows) {
  std::vector<uint32_t> twiddles(std::max<uint64_t>(rows / 2, 1), kOne);
  for (size_t done = 1; done < twiddles.size(); done *= 2) {
    const uint32_t factor = PointOf(2 * done);
    for (size_t i = 0; i < done; ++i) twiddles[done + i] = Multiply(twiddles[i], factor);
  }
  return twiddles;
}

// Horner's rule runs on many interleaved polynomials at once, since a card may be waiting.
uint32_t Evaluate(std::span<const uint32_t> coefficients, uint64_t row) {
  constexpr uint32_t kWays = 64;
  const uint32_t point = PointOf(row);
  const uint32_t stride = Power(point, kWays);
  std::array<uint32_t, kWays> sums{};
  const size_t whole = coefficients.size() / kWays * kWays;
  std::ranges::copy(coefficients.subspan(whole), sums.begin());
  WithWideVectors([&] {
    for (size_t end = whole; end != 0; end -= kWays) {
      for (size_t i = 0; i < kWays; ++i)
        sums[i] = Add(Multiply(sums[i], stride), coefficients[end - kWays + i]);
    }
  });
  uint32_t value = 0;
  for (size_t i = kWays; i != 0; --i) value = Add(Multiply(value, point), sums[i - 1]);
  return value;
}

Opened RunOnHost(const Job& job, const Control& control) { return HostJob(job, control).Run(); }

}  // namespace kiln::impl::commit
