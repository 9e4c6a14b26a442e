#include "trace/device.hpp"

#include <algorithm>
#include <utility>

#include "core/sizes.hpp"
#include "koalabear/field.hpp"
#include "koalabear/poseidon2.hpp"
#include "runtime/context.hpp"
#include "trace/global/reference.hpp"

namespace kiln::impl::trace::global {

using namespace koalabear;

namespace {

// One core's time for each row or point. See Grid::core_seconds.
constexpr double kSecondsToFind = 2e-6;
constexpr double kSecondsToSweep = 1e-7;
constexpr double kSecondsToWrite = 5e-7;

Tables MakeTables() {
  Tables tables{};
  tables.poseidon2 = ConstantsForKernels().front();
  for (size_t i = 1; i < kDegree; ++i) {
    Septic image;
    image.coefficients[i] = kOne;
    for (auto& matrix : tables.frobenius) {
      image = Frobenius(image);
      std::ranges::copy(image.coefficients, std::begin(matrix[i - 1]));
    }
  }
  for (uint32_t digit = 0; digit < 16; ++digit) {
    tables.digit_roots[digit] = Power(kRootOfUnity, digit << (kTwoAdicity - 4));
    for (uint32_t i = 0; i < kDigits; ++i) {
      tables.corrections[i][digit] = koalabear::Inverse(Power(kRootOfUnity, (digit << 4 * i) / 2));
    }
  }
  std::ranges::copy(PaddingRow(), std::begin(tables.padding_row));
  return tables;
}

// What the working memory begins with: empty bins, and the top level.
std::vector<uint32_t> Preamble() {
  std::vector<uint32_t> words(kBins + (kTilePoints * kPointWords));
  const Point::Words start = StartingPoint().words();
  for (size_t w = 0; w < start.size(); ++w) words[kBins + (w * kTilePoints)] = start[w];
  return words;
}

// Where things lie in the working memory, in words. cl/trace/global/sweep.cl explains the levels.
struct WorkPlan {
  struct Level {
    uint32_t size;
    uint64_t offset;
  };

  explicit WorkPlan(uint32_t events) {
    for (uint32_t size = events; size != 0; size /= 2)
      levels.push_back({.size = size, .offset = 0});
    levels.push_back({.size = 0, .offset = 0});
    std::for_each(levels.rbegin(), levels.rend(),
                  [&](Level& level) { level.offset = Place(level.size, kPointWords); });
    products = Place(events / 2, kDegree);
    found = Place(events, kFoundWords);
  }

  std::vector<Level> levels;  // From the events' points to the top.
  uint64_t products = 0;
  uint64_t found = 0;
  uint64_t words = kBins;

 private:
  // Returns the offset of a new array, which has room for one more element.
  uint64_t Place(uint64_t elements, uint64_t element_words) {
    return std::exchange(words, words + (RoundUp(elements + 1, kTilePoints) * element_words));
  }
};

// More rows waste less at the end of the search, but there must be work-groups for the whole
// device.
uint32_t RowsToSearch(const LoadedProgram& kernels, const Provider& provider, uint64_t count) {
  const uint64_t fewest = kernels.is_gpu ? kernels.group_size : 128;
  const uint64_t most =
      std::min<uint64_t>(8 * fewest, kernels.is_gpu ? kGpuGroupRows : kCpuGroupRows);
  const uint64_t share = DivideUp(count, uint64_t{2} * std::max(1U, provider.compute_units));
  return static_cast<uint32_t>(std::clamp(RoundUp(share, fewest), fewest, most));
}

}  // namespace

Grid Device::GridOf(uint64_t groups, double core_seconds) {
  return {.groups = groups, .group_size = kernels().group_size, .core_seconds = core_seconds};
}

void Device::Run(const char* kernel, const Grid& grid, std::initializer_list<Argument> arguments,
                 uint32_t other_signatures) {
  if (grid.groups == 0) return;
  queue_.LaunchSigned(kernels().program, kernel, grid, arguments,
                      static_cast<uint32_t>(grid.groups) + other_signatures);
}

void Device::Launch(const Request& request, const Feed& feed, const DeviceMemory& layouts,
                    const Samples& samples) {
  static const Tables kTables = MakeTables();
  const LoadedProgram& loaded = kernels();
  const DeviceMemory* const tables = &tables_.Keep<Tables>(queue_, {&kTables, 1});
  const auto count = static_cast<uint32_t>(request.count);
  const WorkPlan plan(count);
  work_.Grow(queue_, 4 * plan.words);
  const DeviceMemory* const work = &work_.Upload<uint32_t>(queue_, Preamble());
  const MemoryView& records = request.records;
  const MemoryView& output = request.output;
  const uint64_t points = plan.levels.front().offset;

  const uint32_t rows = RowsToSearch(loaded, context_.provider(), count);
  feed.Run(GridOf(DivideUp(count, rows), kSecondsToFind * count), rows, [&](const Grid& part) {
    Run("find_points", part,
        {records.device, records.offset / 4, count, rows, work, points, plan.found, tables});
  });

  // An inversion costs more than the rest of an addition, and this many share one.
  const uint32_t batch = loaded.is_gpu ? 8 : 32;
  const uint64_t lanes = loaded.is_gpu ? loaded.group_size : 16;
  const auto sweep = [&](size_t index, uint32_t is_down) {
    const auto [size, offset] = plan.levels[index];
    Run("sweep", GridOf(DivideUp((size / 2) + is_down, batch * lanes), kSecondsToSweep * size),
        {work, offset, plan.levels[index + 1].offset, plan.products, size, is_down, batch, tables});
  };
  for (size_t index = 0; index + 1 < plan.levels.size(); ++index) sweep(index, 0);
  for (size_t index = plan.levels.size() - 1; index > 0; --index) sweep(index - 1, 1);

  const uint32_t rows_to_write = loaded.is_gpu ? loaded.group_size : 1024;
  Run("write_trace",
      GridOf(DivideUp(request.height, rows_to_write),
             kSecondsToWrite * static_cast<double>(request.height)),
      {work, points, plan.found, request.summary.device, request.summary.offset / 4, tables,
       records.device, records.offset / 4, request.count, &layouts, request.layout_index,
       output.device, output.offset / 4, request.height, rows_to_write, samples.drawn_row(),
       queue_.ledger().PlaceSample(samples.words())},
      kSampledRows);
}

}  // namespace kiln::impl::trace::global
