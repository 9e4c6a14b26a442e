#include "trace/global/reference.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "koalabear/field.hpp"
#include "trace/poseidon2.hpp"

namespace kiln::impl::trace::global {

using namespace koalabear;

namespace {

using Event = kiln_trace_global_event;

Event EventAt(std::span<const std::byte> events, uint64_t index) {
  Event event;
  std::memcpy(&event, &events[index * sizeof event], sizeof event);
  return event;
}

void Put(const Point& point, size_t column, Row& row) {
  std::ranges::copy(point.words(), &row[column]);
}

// Fills the permutation's columns, and returns the start of its output.
Septic Permute(const std::array<uint32_t, 16>& input, Row& row) {
  const auto columns = std::span(row).subspan<kPermutationColumn, kPoseidon2Width>();
  Poseidon2Row(input, columns);
  Septic x;
  std::ranges::copy(columns.last<16>().first<kDegree>(), x.coefficients.begin());
  return x;
}

// Returns the y whose last coefficient is in range, if there is one.
std::optional<Septic> AcceptedY(const Septic& x) {
  const std::optional<Septic> root = SquareRoot(CurveAt(x));
  if (!root) return std::nullopt;
  for (const Septic& y : {*root, -*root}) {
    const uint32_t last = ToCanonical(y.coefficients.back());
    if (last >= 1 && last <= kLargestLastCoefficient) return y;
  }
  return std::nullopt;
}

void PutFirstAcceptedPoint(const Event& event, Row& row) {
  std::array<uint32_t, 16> input{};
  std::ranges::transform(event.message, input.begin(), FromCanonical);
  input[0] = Add(input[0], FromCanonical(uint32_t{event.kind} << 24));
  for (uint32_t offset = 0; offset <= kLastOffset; ++offset) {
    input[7] = Add(FromCanonical(event.message[7]), FromCanonical(offset << 16));
    const Septic x = Permute(input, row);
    const std::optional<Septic> y = AcceptedY(x);
    if (!y) continue;
    Put({.x = x, .y = event.is_receive != 0 ? *y : -*y}, kPointColumn, row);
    row[kOffsetColumn] = FromCanonical(offset);
    const uint32_t range = ToCanonical(y->coefficients.back()) - 1;
    for (uint32_t i = 0; i < 4; ++i)
      row[kRangeBytesColumn + i] = FromCanonical(range >> 8 * i & 0xff);
    return;
  }
  Fail(KILN_ERROR_INVALID_ARGUMENT, "an event has no point on the curve at any offset");
}

// Leaves out the row's two sums, which depend on the rows before it.
Row RowOf(const Event& event, uint64_t index) {
  Row row{};
  std::ranges::transform(event.message, &row[kMessageColumn], FromCanonical);
  row[kKindColumn] = FromCanonical(event.kind);
  row[kLimbsColumn] = FromCanonical(event.message[0] & 0xffff);
  row[kLimbsColumn + 1] = FromCanonical(event.message[0] >> 16 & 0xff);
  PutFirstAcceptedPoint(event, row);
  row[kIsRealColumn] = kOne;
  row[event.is_receive != 0 ? kIsReceiveColumn : kIsSendColumn] = kOne;
  row[kIndexColumn] = FromCanonical(static_cast<uint32_t>(index));
  return row;
}

Point PointOf(std::span<const uint32_t> row, size_t column = kPointColumn) {
  return Point::Of(row.subspan(column));
}

void PutSums(const Point& before, Row& row) {
  Put(before, kSumBeforeColumn, row);
  Put(before + PointOf(row), kSumAfterColumn, row);
}

struct Trace {
  [[nodiscard]] uint32_t& at(uint64_t row, size_t column) const {
    return words[(column * height) + row];
  }
  void Write(uint64_t row, size_t first_column, std::span<const uint32_t> values) const {
    for (size_t i = 0; i < values.size(); ++i) at(row, first_column + i) = values[i];
  }
  [[nodiscard]] Point PointIn(uint64_t row) const {
    Point::Words point{};
    for (size_t w = 0; w < point.size(); ++w) point[w] = at(row, kPointColumn + w);
    return Point::Of(point);
  }

  uint32_t* words;
  uint64_t height;
};

// Threads take blocks of rows.
constexpr uint64_t kBlockRows = 256;

// Writes all but the sums of real rows, and returns the sum of the block's points.
Point HashBlock(std::span<const std::byte> events, uint64_t block, const Trace& trace) {
  const uint64_t first = block * kBlockRows;
  std::vector<Row> rows(std::min(kBlockRows, trace.height - first), PaddingRow());
  Point total;
  for (uint64_t i = 0; i < rows.size() && first + i < events.size() / sizeof(Event); ++i) {
    rows[i] = RowOf(EventAt(events, first + i), first + i);
    total = total + PointOf(rows[i]);
  }
  for (size_t column = 0; column < kWidth; ++column) {
    for (uint64_t i = 0; i < rows.size(); ++i) trace.at(first + i, column) = rows[i][column];
  }
  return total;
}

void SumBlock(uint64_t count, uint64_t block, Point sum, const Trace& trace) {
  for (uint64_t row = block * kBlockRows; row < std::min((block + 1) * kBlockRows, count); ++row) {
    trace.Write(row, kSumBeforeColumn, sum.words());
    sum = sum + trace.PointIn(row);
    trace.Write(row, kSumAfterColumn, sum.words());
  }
}

}  // namespace

const Row& PaddingRow() {
  static const Row kRow = [] {
    Row row{};
    Permute({}, row);
    Put(PaddingPoint(), kPointColumn, row);
    PutSums(StartingPoint(), row);
    return row;
  }();
  return kRow;
}

kiln_trace_global_summary GenerateOnHost(std::span<const std::byte> events, uint64_t height,
                                         uint32_t* output, const Control& control) {
  const uint64_t count = events.size() / sizeof(Event);
  const Trace trace{.words = output, .height = height};
  const uint64_t blocks = DivideUp(height, kBlockRows);
  // After the partial sum, each element is the sum of all points before its block.
  std::vector<Point> sums(blocks + 1, StartingPoint());
  ParallelFor(blocks, 1, [&](uint64_t block) {
    control.ThrowIfCancelled();
    sums[block + 1] = HashBlock(events, block, trace);
  });
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  ParallelFor(blocks, 1, [&](uint64_t block) {
    control.ThrowIfCancelled();
    SumBlock(count, block, sums[block], trace);
  });

  kiln_trace_global_summary summary{};
  std::ranges::copy(sums.back().canonical_words(), std::begin(summary.digest));
  for (size_t column = kOffsetColumn; column < kIsRealColumn; ++column) {
    const size_t first_bin = column == kRangeBytesColumn + 3 ? 256 : 0;
    for (uint64_t row = 0; row < count; ++row) {
      ++summary.bins[first_bin + ToCanonical(trace.at(row, column))];
    }
  }
  return summary;
}

bool MayBeRow(std::span<const std::byte> event, uint64_t index, std::span<const uint32_t> row) {
  if (event.empty()) return std::ranges::equal(row, PaddingRow());
  const Point before = index == 0 ? StartingPoint() : PointOf(row, kSumBeforeColumn);
  if (std::ranges::max(row) >= kPrime || Square(before.y) != CurveAt(before.x)) return false;
  Row expected = RowOf(EventAt(event, 0), index);
  PutSums(before, expected);
  return std::ranges::equal(row, expected);
}

bool MayBeSummary(std::span<const uint32_t> words, uint64_t count,
                  std::span<const uint32_t> last_row) {
  const Point digest = count == 0 ? StartingPoint() : PointOf(last_row, kSumAfterColumn);
  const std::span bins = words.subspan(kPointWords);
  return std::ranges::equal(words.first(kPointWords), digest.canonical_words()) &&
         std::accumulate(bins.begin(), bins.begin() + 256, uint64_t{0}) == 4 * count &&
         std::accumulate(bins.begin() + 256, bins.end(), uint64_t{0}) == count;
}

}  // namespace kiln::impl::trace::global
