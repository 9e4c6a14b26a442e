#include "commit/job.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "koalabear/field.hpp"

namespace kiln::impl::commit {
namespace {

MemoryView Slice(MemoryView view, uint64_t first_word, uint64_t words) {
  const uint64_t skipped = std::min(4 * first_word, view.size);
  if (view.host != nullptr) view.host += skipped;
  view.offset += skipped;
  view.start = view.start + skipped;
  view.size = 4 * std::min(words, (view.size - skipped) / 4);
  return view;
}

}  // namespace

MemoryView Matrix::From(uint64_t column) const {
  const uint64_t piece_words = pieces.front().size / 4;
  const uint64_t word = column << log_height;
  return Slice(pieces[word / piece_words], word % piece_words, piece_words);
}

MemoryView Matrix::Part(uint64_t column, uint64_t row, uint64_t rows) const {
  return Slice(From(column), row, rows);
}

uint64_t Job::block_rows() const {
  // With fewer rows, a launch would not fill a card.
  constexpr uint32_t kLogFewestRows = 19;
  if (only_reads()) return codeword.rows();
  return std::min(codeword.rows(), uint64_t{1} << std::max(codeword.layers, kLogFewestRows));
}

bool Job::OpensRowIn(uint64_t block) const {
  const uint64_t size = block_rows();
  return std::ranges::any_of(rows, [&](uint64_t row) { return row - block < size; });
}

void RequireElements(std::span<const uint32_t> words, uint64_t first) {
  const auto bad =
      std::ranges::find_if(words, [](uint32_t word) { return word >= koalabear::kPrime; });
  if (bad == words.end()) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "cell {} is {:#x}; an element's word is below {:#x}",
       first + static_cast<uint64_t>(bad - words.begin()), *bad, koalabear::kPrime);
}

}  // namespace kiln::impl::commit
