#include "trace/device.hpp"

#include <algorithm>
#include <bit>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "koalabear/poseidon2.hpp"
#include "trace/global/reference.hpp"
#include "trace/reference.hpp"

namespace kiln::impl::trace {
namespace {

constexpr uint32_t kRowsOnCpu = 4096;
// One core's time for each word that is read or written. See Grid::core_seconds.
constexpr double kSecondsOfAWord = 1e-9;

uint32_t RowsOfGroup(const LoadedProgram& kernels, const Layout& layout) {
  if (!kernels.is_gpu) return kRowsOnCpu;
  if (layout.kind == kPermutation) return kernels.group_size;
  return std::bit_floor(kStagedWords / (layout.used_words | 1));
}

}  // namespace

Samples::Samples(const Request& request, uint64_t drawn_row, bool ends_trace)
    : layout_(&request.layout()),
      count_(request.count),
      taken_(ends_trace ? kSampledRows : 1),
      rows_{drawn_row, std::max<uint64_t>(request.count, 1) - 1} {
  for (size_t i = 0; i < taken_; ++i) {
    if (request.records.host == nullptr || rows_[i] >= count_) continue;
    const std::span record = request.records.host_bytes().subspan(rows_[i] * request.record_bytes(),
                                                                  request.record_bytes());
    sent_[i].assign(record.begin(), record.end());
  }
}

uint32_t Samples::words() const {
  const uint32_t summary_words = layout_->kind == kGlobal ? global::kSummaryWords : 0;
  return (taken_ * (layout_->record_words + layout_->width)) + summary_words;
}

bool Samples::operator()(std::span<const uint32_t> samples) const {
  const bool is_global = layout_->kind == kGlobal;
  std::span<const uint32_t> row;
  for (size_t i = 0; i < taken_; ++i) {
    const std::span record =
        std::as_bytes(samples.first(rows_[i] < count_ ? layout_->record_words : 0));
    row = samples.subspan(layout_->record_words, layout_->width);
    samples = samples.subspan(layout_->record_words + layout_->width);
    if (!sent_[i].empty() && !std::ranges::equal(record, sent_[i])) return false;
    const bool is_right =
        is_global ? global::MayBeRow(record, rows_[i], row) : MayBeRowOf(*layout_, record, row);
    if (!is_right) return false;
  }
  return !is_global || global::MayBeSummary(samples, count_, row);
}

Device::Device(Context& context)
    : context_(context), queue_(context.queue()), global_(context), random_(RandomSeed()) {}

void Device::Generate(const Request& request) {
  if (request.check && request.records.device != nullptr && request.count != 0) Check(request);
  const Request on_device = Staged(request);
  const Feed feed =
      request.records.device == nullptr ? Feed(queue_, request, *records_.get()) : Feed();
  if (request.is_global()) {
    const Samples samples(request, random_() % on_device.height);
    global_.Launch(on_device, feed, *layouts(), samples);
    queue_.ledger().ExpectSample(samples.words(), samples);
  } else {
    Launch(request, on_device, feed);
  }
  if (request.output.device == nullptr && request.output.size != 0) {
    queue_.Download(*on_device.output.device, 0, request.output.host_bytes());
  }
  if (request.summary.device == nullptr && request.summary.size != 0) {
    queue_.Download(*on_device.summary.device, 0, request.summary.host_bytes());
  }
}

Request Device::Staged(const Request& request) {
  // On a processor, each transfer that the driver makes would cost as much as a small launch.
  const bool is_gpu = request.is_global() ? global_.kernels().is_gpu : kernels().is_gpu;
  const auto placement = is_gpu ? Workspace::Placement::kOnDevice : Workspace::Placement::kInPlace;
  Request on_device = request;
  // A summary may be wanted of no rows at all, but the kernels need one to take their samples.
  on_device.height = std::max<uint64_t>(request.height, 1);
  if (request.records.device == nullptr) {
    on_device.records = {.device = &records_.Grow(queue_, request.records.size, placement)};
  }
  if (request.output.device == nullptr || request.height == 0) {
    on_device.output = {.device = &output_.Grow(queue_, 4 * on_device.words(), placement)};
  }
  if (request.is_global() && request.summary.device == nullptr) {
    on_device.summary = {.device =
                             &summary_.Grow(queue_, sizeof(kiln_trace_global_summary), placement)};
  }
  return on_device;
}

void Device::Launch(const Request& request, const Request& on_device, const Feed& feed) {
  const LoadedProgram& loaded = kernels();
  const uint32_t rows = RowsOfGroup(loaded, on_device.layout());
  const DeviceMemory& constants = constants_.Keep(queue_, koalabear::ConstantsForKernels());
  const bool permutes = on_device.layout().kind == kPermutation;
  const Grid grid{.groups = DivideUp(on_device.height, rows),
                  .group_size = loaded.group_size,
                  .core_seconds = kSecondsOfAWord * static_cast<double>(on_device.words())};
  feed.Run(grid, rows, [&](const Grid& part) {
    const uint64_t first = part.first_group * rows;
    const uint64_t end = std::min(first + (part.groups * rows), on_device.height);
    const Samples samples(request, first + (random_() % (end - first)), end == on_device.height);
    queue_.LaunchSigned(
        loaded.program, permutes ? "permute" : "rearrange", part,
        {&constants, on_device.records.device, on_device.records.offset / 4, on_device.count,
         layouts(), on_device.layout_index, on_device.output.device, on_device.output.offset / 4,
         on_device.height, rows, samples.drawn_row(), queue_.ledger().PlaceSample(samples.words())},
        samples.rows());
    queue_.ledger().ExpectSample(samples.words(), samples);
  });
}

// The device finds the record, and the host says what is wrong with it.
void Device::Check(const Request& request) {
  const auto& [program, is_gpu, group_size, takes_addresses] = kernels();
  constexpr uint32_t kNone = ~0U;
  constexpr uint64_t kMaxRecords = uint64_t{1} << 30;
  const uint32_t records_each = is_gpu ? 1 : kRowsOnCpu;
  const DeviceMemory* const records = request.records.device;
  const uint32_t words = request.layout().record_words;
  const auto record = std::as_writable_bytes(std::span(read_back_).first(words));
  for (uint64_t first = 0; first < request.count; first += kMaxRecords) {
    const uint64_t count = std::min(kMaxRecords, request.count - first);
    const uint64_t offset = (request.records.offset / 4) + (first * words);
    first_bad_.Reserve(queue_, sizeof read_back_);
    const DeviceMemory& first_bad = first_bad_.Upload<uint32_t>(queue_, {&kNone, 1});
    const Grid grid{.groups = DivideUp(count, uint64_t{records_each} * group_size),
                    .group_size = group_size,
                    .core_seconds = kSecondsOfAWord * static_cast<double>(count * words)};
    queue_.LaunchSigned(
        program, "check", grid,
        {records, offset, count, layouts(), request.layout_index, records_each, &first_bad}, 0);
    queue_.Download(first_bad, 0, record.first(sizeof kNone));
    const uint64_t bad = read_back_[0];
    if (bad == kNone) continue;
    if (bad < count) {
      queue_.LaunchSigned(program, "fetch", {1, group_size},
                          {records, offset + (bad * words), words, &first_bad}, 0);
      queue_.Download(first_bad, 0, record);
      CheckOnHost(request.layout(), record, first + bad);
    }
    Fail(KILN_ERROR_DEVICE, "{} rejects a record that is valid; do not use it", context_.title());
  }
}

}  // namespace kiln::impl::trace
