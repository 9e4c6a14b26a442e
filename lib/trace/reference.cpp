#include "trace/reference.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "koalabear/field.hpp"
#include "trace/poseidon2.hpp"

namespace kiln::impl::trace {

using namespace koalabear;

namespace {

using RecordWords = std::array<uint32_t, kMaxRecordWords>;
using Row = std::array<uint32_t, kPoseidon2Width>;

RecordWords RecordAt(const Layout& layout, std::span<const std::byte> records, uint64_t index) {
  const size_t bytes = size_t{4} * layout.record_words;
  RecordWords record{};
  std::memcpy(record.data(), &records[index * bytes], bytes);
  return record;
}

uint32_t CellOf(const Column& column, const RecordWords& record, uint32_t selector) {
  if (column.when != kAlways && column.when != selector) return column.otherwise;
  const uint32_t word = record[column.word];
  if (column.operation == kNegate) return Negate(word);
  if (column.operation == kCube) return Cube(word);
  return column.operation == kConstantOne ? kOne : word;
}

void FillRow(const Layout& layout, const RecordWords& record, Row& row) {
  if (layout.kind == kPermutation) {
    Poseidon2Row(std::span(record).first<16>(), row);
    return;
  }
  const uint32_t selector = record[layout.selector_word] & layout.selector_mask;
  for (size_t c = 0; c < layout.width; ++c) row[c] = CellOf(layout.columns[c], record, selector);
}

Row PaddingRow(const Layout& layout) {
  Row row{};
  if (layout.kind == kPermutation) FillRow(layout, {}, row);
  return row;
}

bool IsSelector(const Layout& layout, uint32_t word) {
  return layout.selector_mask != 0 && word == layout.selector_word;
}

std::optional<uint32_t> FirstBadWord(const Layout& layout, const RecordWords& record) {
  for (uint32_t w = 0; w < layout.record_words; ++w) {
    const bool is_valid = IsSelector(layout, w)
                              ? (record[w] & layout.selector_mask) <= layout.largest_selector
                              : record[w] < kPrime;
    if (!is_valid) return w;
  }
  return std::nullopt;
}

}  // namespace

void GenerateOnHost(const Layout& layout, std::span<const std::byte> records, uint64_t height,
                    uint32_t* output, const Control& control) {
  const uint64_t count = records.size() / 4 / layout.record_words;
  const Row padding = PaddingRow(layout);
  // A block of this many rows fills a cache line of each column.
  constexpr uint64_t kRows = 16;
  ParallelFor(DivideUp(height, kRows), 256, [&](uint64_t block) {
    if (block % 256 == 0) control.ThrowIfCancelled();
    const uint64_t first = block * kRows;
    const uint64_t size = std::min(kRows, height - first);
    std::array<Row, kRows> rows;
    for (uint64_t i = 0; i < size; ++i) {
      if (first + i < count) {
        FillRow(layout, RecordAt(layout, records, first + i), rows[i]);
      } else {
        rows[i] = padding;
      }
    }
    for (size_t c = 0; c < layout.width; ++c) {
      for (uint64_t i = 0; i < size; ++i) output[(c * height) + first + i] = rows[i][c];
    }
  });
}

bool MayBeRowOf(const Layout& layout, std::span<const std::byte> record,
                std::span<const uint32_t> row) {
  Row expected{};
  if (record.empty()) {
    expected = PaddingRow(layout);
  } else if (const RecordWords words = RecordAt(layout, record, 0); !FirstBadWord(layout, words)) {
    FillRow(layout, words, expected);
  } else {
    return true;
  }
  return std::equal(row.begin(), row.end(), expected.begin());
}

void CheckOnHost(const Layout& layout, std::span<const std::byte> records, uint64_t first_index) {
  for (uint64_t i = 0; i < records.size() / 4 / layout.record_words; ++i) {
    const RecordWords record = RecordAt(layout, records, i);
    const std::optional<uint32_t> bad = FirstBadWord(layout, record);
    if (!bad) continue;
    if (IsSelector(layout, *bad)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "record {}: the {} is {}; it must be from 0 to {}",
           first_index + i, layout.largest_selector == 1 ? "flag" : "opcode",
           record[*bad] & layout.selector_mask, layout.largest_selector);
    }
    Fail(KILN_ERROR_INVALID_ARGUMENT, "record {}: word {} is {:#x}; a field element is below {:#x}",
         first_index + i, *bad, record[*bad], kPrime);
  }
}

}  // namespace kiln::impl::trace
