#include "commit/device.hpp"

#include <algorithm>
#include <bit>

#include "commit/family.hpp"
#include "commit/reference.hpp"
#include "core/sizes.hpp"

namespace kiln::impl::commit {
namespace {

// One core's time. See Grid::core_seconds.
constexpr double kSecondsToPermute = 1e-7;
constexpr double kSecondsOfAWord = 2e-9;

constexpr uint32_t kNoBadColumn = ~0U;

uint32_t Narrow(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t IsPlonky3(const Job& job) { return job.permutation == Permutation::kPlonky3 ? 1 : 0; }

// Where things lie in the report, in words.
struct Report {
  explicit Report(const Job& job)
      : values(kReportRows + job.rows.size()),
        paths(values + (job.rows.size() * job.codeword.cells.width)),
        end(paths + (job.nodes.size == 0
                         ? 0
                         : job.rows.size() * (job.codeword.log_rows + 2) * kDigestWords)) {}

  uint64_t values, paths, end;
};

}  // namespace

void Device::Start(const Job& job) {
  Prepare(job);
  for (uint64_t block = 0; block < job.codeword.rows(); block += job.block_rows())
    MakeBlock(job, block);
  if (job.hashes) CompressLevels(job);
  if (job.nodes.size != 0) GatherPaths(job);
  queue_.Submit();
}

Opened Device::Finish(const Job& job, const Matrix* clients_cells) {
  const Report places(job);
  const std::span report = Read({.device = report_.get(), .size = 4 * places.end});
  const uint32_t bad_column = report[kReportBadColumn];
  const Matrix& cells = job.codeword.cells;
  if (bad_column != kNoBadColumn) {
    // The device finds the column, and the host says what is wrong with it.
    if (clients_cells != nullptr && bad_column < cells.width) {
      const MemoryView column = clients_cells->Part(bad_column, 0, cells.height());
      RequireElements(Read(column), bad_column * cells.height());
    }
    Fail(KILN_ERROR_DEVICE, "{} rejects cells that are valid; do not use it", context_.title());
  }
  std::span values = report.subspan(places.values);
  std::span paths = report.subspan(places.paths);
  const auto take = [](std::span<const uint32_t>& from, std::span<uint32_t> to) {
    std::ranges::copy(from.first(to.size()), to.begin());
    from = from.subspan(to.size());
  };
  Opened opened(job.rows.size(), {.values = std::vector<uint32_t>(cells.width)});
  for (OpenedRow& row : opened) {
    take(values, row.values);
    if (job.nodes.size == 0) continue;
    row.siblings.resize(job.codeword.log_rows);
    take(paths, row.leaf);
    for (Digest& sibling : row.siblings) take(paths, sibling);
    take(paths, row.root);
  }
  return opened;
}

std::span<const uint32_t> Device::Read(const MemoryView& view) {
  if (view.device == nullptr || view.size == 0) return OnHost(view);
  read_back_.resize(std::max<size_t>(read_back_.size(), view.size / 4));
  const std::span words = std::span(read_back_).first(view.size / 4);
  if (view.buffer && !view.buffer->host_may_read) {
    DeviceMemory& copy = copy_.Grow(queue_, view.size);
    queue_.Copy(*view.device, view.offset, copy, view.size);
    queue_.Download(copy, 0, std::as_writable_bytes(words));
  } else {
    queue_.Download(*view.device, view.offset, std::as_writable_bytes(words));
  }
  return words;
}

void Device::Prepare(const Job& job) {
  const Codeword& codeword = job.codeword;
  const uint64_t rows = std::max(job.block_rows(), uint64_t{1} << tile_layers());
  const uint64_t columns = std::min<uint64_t>(codeword.cells.width, kRunColumns);
  scratch_.Grow(queue_, job.stores() || codeword.layers == 0 ? 0 : 4 * rows * columns);
  const bool has_several_runs = codeword.cells.width > kRunColumns;
  sponges_.Grow(queue_, job.hashes && has_several_runs ? rows * sizeof(koalabear::State) : 0);
  constants_.Keep(queue_, koalabear::ConstantsForKernels());

  // A tile is transformed whole, even if the codeword is shorter.
  const uint64_t needed =
      std::max<uint64_t>(codeword.layers != 0 ? codeword.rows() : 0, uint64_t{1} << tile_layers());
  if (needed > rows_with_twiddles_ || !twiddles_.IsKept(queue_)) {
    rows_with_twiddles_ = 0;
    twiddles_.Upload<uint32_t>(queue_, Twiddles(needed));
    rows_with_twiddles_ = needed;
  }

  std::vector<uint32_t> preamble{kNoBadColumn};
  for (const uint64_t row : job.rows) preamble.push_back(Narrow(row));
  context_.RequireFitsInBuffer(4 * Report(job).end);
  report_.Grow(queue_, 4 * Report(job).end);
  report_.Upload<uint32_t>(queue_, preamble);
}

void Device::MakeBlock(const Job& job, uint64_t block) {
  const bool opens = job.OpensRowIn(block);
  if (!opens && !job.makes_all()) return;
  const Matrix& cells = job.codeword.cells;
  const uint64_t rows = job.block_rows();
  const MemoryView scratch{.device = scratch_.get(), .size = 4 * rows * kRunColumns};
  for (uint64_t first = 0; first < cells.width; first += kRunColumns) {
    Run run{.first_row = block,
            .rows = rows,
            .first_column = first,
            .columns = Narrow(std::min<uint64_t>(kRunColumns, cells.width - first)),
            .from = cells.From(first),
            .from_log_height = cells.log_height,
            .layers = job.codeword.layers,
            .to = job.stores() ? job.output.From(first) : scratch,
            .to_log_height = job.stores() ? job.output.log_height : Narrow(std::countr_zero(rows))};
    while (run.layers > tile_layers()) TransformPass(run);
    const bool stores = job.stores() || (opens && run.layers != 0);
    if (stores || job.hashes) FinishTiles(job, run, stores);
    if (opens) GatherValues(job, run);
  }
}

void Device::TransformPass(Run& run) {
  const uint64_t group_rows = (kernels().is_gpu ? uint64_t{kGpuStrips} : uint64_t{16} * kCpuStrips)
                              << kPassLayers;
  Launch("transform_pass", run.columns * DivideUp(run.rows, group_rows),
         kSecondsOfAWord * static_cast<double>(run.columns * run.rows), ArgumentsOf(run));
  run.MarkStored();
  run.layers -= kPassLayers;
}

void Device::FinishTiles(const Job& job, Run& run, bool stores) {
  const uint64_t columns_left = job.codeword.cells.width - run.first_column - run.columns;
  const uint64_t leaves = job.hashes ? (job.codeword.rows() + run.first_row) * kDigestWords : 0;
  std::vector<Argument> arguments = ArgumentsOf(run);
  // Some drivers read through a pointer that goes unused, so it is never null.
  const DeviceMemory* const nodes = job.hashes ? job.nodes.device : report_.get();
  arguments.insert(arguments.end(),
                   {run.columns, Narrow(columns_left), stores ? 1U : 0U, sponges_.get(), nodes,
                    leaves, constants_.get(), IsPlonky3(job)});
  const double seconds_of_row =
      (kSecondsOfAWord * run.columns) + (job.hashes ? kSecondsToPermute : 0);
  Launch("finish_tiles", DivideUp(run.rows, uint64_t{1} << tile_layers()),
         seconds_of_row * static_cast<double>(run.rows), std::move(arguments));
  if (stores) run.MarkStored();
}

void Device::GatherValues(const Job& job, const Run& run) {
  Launch("gather_values", job.rows.size(), kSecondsToPermute * static_cast<double>(job.rows.size()),
         {run.from.device, run.from.offset / 4, run.from_log_height, run.from.size / 4,
          Narrow(run.first_row), Narrow(run.rows), run.columns, report_.get(),
          Report(job).values + run.first_column, Narrow(job.codeword.cells.width)});
}

void Device::CompressLevels(const Job& job) {
  const uint64_t group_nodes = kernels().is_gpu ? kernels().group_size : uint32_t{kCpuGroupNodes};
  for (uint64_t count = job.codeword.rows() / 2; count != 0; count /= 2) {
    Launch("compress_level", DivideUp(count, group_nodes),
           kSecondsToPermute * static_cast<double>(count),
           {job.nodes.device, Narrow(count), constants_.get(), IsPlonky3(job)});
  }
}

void Device::GatherPaths(const Job& job) {
  const Report places(job);
  Launch("gather_paths", job.rows.size(),
         kSecondsOfAWord * static_cast<double>(places.end - places.paths),
         {job.nodes.device, job.codeword.log_rows, report_.get(), places.paths});
}

std::vector<Argument> Device::ArgumentsOf(const Run& run) const {
  return {run.from.device,         run.from.offset / 4, run.from_log_height, run.from.size / 4,
          run.to.device,           run.to.offset / 4,   run.to_log_height,   Narrow(run.first_row),
          Narrow(run.rows),        run.layers,          twiddles_.get(),     report_.get(),
          Narrow(run.first_column)};
}

void Device::Launch(const char* kernel, uint64_t groups, double core_seconds,
                    std::vector<Argument> arguments) {
  const Grid grid{
      .groups = groups, .group_size = kernels().group_size, .core_seconds = core_seconds};
  queue_.LaunchSigned(kernels().program, kernel, grid, std::move(arguments), Narrow(groups));
}

const LoadedProgram& Device::kernels() const { return ProgramOf(context_, kFamily); }

uint32_t Device::tile_layers() const { return kernels().is_gpu ? kGpuTileLayers : kCpuTileLayers; }

}  // namespace kiln::impl::commit
