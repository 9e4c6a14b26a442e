#include "scan/run/kernels.hpp"

#include <utility>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "scan/family.hpp"
#include "scan/run/plant.hpp"

namespace kiln::scan {
namespace {

// The CPU shape looks a byte up once, for all places and buckets. Its entry has a word for each
// eight buckets, with a byte for each place, the last place lowest; a set bit rejects.
Shard ByByte(const Shard& shard) {
  Shard by_byte = shard;
  for (size_t entry = 0; entry < std::size(shard.allowed); ++entry) {
    uint64_t word = 0;
    for (size_t place = 0; place < kPlaces; ++place) {
      const uint64_t rejected = ~shard.allowed[(256 * place) + (entry / 8)];
      word = word << 8 | ((rejected >> (8 * (entry % 8))) & 0xff);
    }
    by_byte.allowed[entry] = word;
  }
  return by_byte;
}

// Short enough for a display's watchdog.
constexpr uint64_t kLaunchBytes = 64 * kMiB;
// While a haystack crosses the bus, launches are smaller, and each works beside the next upload.
constexpr uint64_t kLaunchBytesInTransit = 8 * kMiB;
// Further than any walk from a hit goes: see BUDGET in confirm.cl.
constexpr uint64_t kBytesAhead = 4 * kMiB;

// Symbols that running jobs may still take, and one for each job's ending.
uint64_t WorkLeft(std::span<const Job> jobs) {
  uint64_t left = 0;
  for (const Job& job : jobs) {
    if (job.status == kRunning) left += static_cast<uint64_t>(int64_t{job.stop} - job.at + 1);
  }
  return left;
}

}  // namespace

Kernels::Kernels(Context& context, const Tables& tables)
    : queue_(context.queue()),
      tables_(tables),
      kernels_(LoadProgram(context, kFamily)),
      reads_host_memory_(!kernels_.is_gpu && context.provider().type == KILN_TYPE_CPU),
      arranged_shards_(tables.shards),
      arranged_plant_(MakePlant()) {
  if (!kernels_.is_gpu) {
    for (Shard& shard : arranged_shards_) shard = ByByte(shard);
    arranged_plant_.shard = ByByte(arranged_plant_.shard);
  }
  KeepTables();
  queue_.Finish();
}

void Kernels::KeepTables() {
  shards_.Keep<Shard>(queue_, arranged_shards_);
  triggers_.Keep<Trigger>(queue_, tables_.triggers);
  headers_.Keep<RuleHeader>(queue_, tables_.headers);
  dfa_cells_.Keep<uint16_t>(queue_, tables_.dfa_cells);
  nfa_words_.Keep<uint64_t>(queue_, tables_.nfa_words);
  plant_.Keep<Plant>(queue_, {&arranged_plant_, 1});
}

std::shared_ptr<DeviceMemory> Kernels::SetHaystack(const MemoryView& haystack) {
  KeepTables();
  haystack_ = {.device = haystack.device, .offset = haystack.offset, .size = haystack.size};
  unsent_ = {};
  if (haystack.device != nullptr || haystack.size == 0) return nullptr;
  std::shared_ptr<DeviceMemory> text = InPlace(haystack.host_bytes());
  if (!text) {
    text = text_.Grow(queue_, haystack.size).shared_from_this();
    unsent_ = haystack.host_bytes();
  }
  haystack_.device = text.get();
  return text;
}

std::shared_ptr<DeviceMemory> Kernels::InPlace(std::span<const std::byte> bytes) {
  return reads_host_memory_ ? queue_.backend().View(bytes) : nullptr;
}

void Kernels::SendUpTo(uint64_t end) {
  const uint64_t sent = haystack_.size - unsent_.size();
  if (std::min(end, haystack_.size) <= sent) return;
  const uint64_t more = std::min(end, haystack_.size) - sent;
  queue_.Write(*text_.get(), sent, unsent_.first(more));
  unsent_ = unsent_.subspan(more);
}

std::span<const uint32_t> Kernels::Find(std::span<const uint32_t> bounds, Edges edges,
                                        std::span<uint32_t> presence) {
  launch_bytes_ = unsent_.empty() ? kLaunchBytes : kLaunchBytesInTransit;
  const auto launches =
      static_cast<uint32_t>(DivideUp(haystack_.size, launch_bytes_) * tables_.shards.size());
  if (launches == 0) {
    std::ranges::fill(presence, 0);
    SendUpTo(haystack_.size);
    queue_.Finish();
    return {};
  }
  // The planted answers, a flag for giving up, the presence bitmap, and a bitmap of the pairs found
  // or given up on. All but the last come back in one read, for which the first vouch.
  const size_t planted_words = size_t{kPlantedResultWords} * launches;
  read_back_.resize(planted_words + 1 + presence.size());
  const std::span first_part = std::as_writable_bytes(std::span(read_back_));
  DeviceMemory& results = results_.Grow(queue_, first_part.size() + presence.size_bytes());
  std::fill_n(read_back_.begin(), planted_words, 0);
  ++batches_;
  const auto regions = static_cast<uint32_t>(bounds.size() - 1);
  queue_.DrainOnFailure([&] {
    std::shared_ptr<DeviceMemory> device_bounds = InPlace(std::as_bytes(bounds));
    if (!device_bounds) {
      device_bounds = bounds_.Grow(queue_, bounds.size_bytes()).shared_from_this();
      queue_.Upload(*device_bounds, std::as_bytes(bounds));
    }
    queue_.Clear(results, first_part.size() + presence.size_bytes());
    LaunchFind(*device_bounds, regions, edges, static_cast<uint32_t>(presence.size() / regions),
               launches);
    queue_.DownloadUnchecked(results, 0, first_part);
  });
  for (uint32_t launch = 0; launch < launches; ++launch) {
    const std::span answer = std::span(read_back_).subspan(size_t{kPlantedResultWords} * launch);
    if (!IsPlantedAnswer(answer.first<kPlantedResultWords>(), PlantedText(batches_ + launch))) {
      Fail(KILN_ERROR_DEVICE, "{} gets a planted region wrong", queue_.context().title());
    }
  }
  queue_.context().health().CountCleanWork();
  std::ranges::copy(std::span(read_back_).last(presence.size()), presence.begin());
  if (read_back_[planted_words] == 0) return {};
  settled_.resize(presence.size());
  queue_.Download(results, first_part.size(), std::as_writable_bytes(std::span(settled_)));
  return settled_;
}

void Kernels::LaunchFind(const DeviceMemory& device_bounds, uint32_t regions, Edges edges,
                         uint32_t row_words, uint32_t launches) {
  const auto size = static_cast<uint32_t>(haystack_.size);
  for (uint32_t launch = 0; launch < launches; ++launch) {
    const auto shard = static_cast<uint32_t>(launch % tables_.shards.size());
    const auto start = static_cast<uint32_t>(launch / tables_.shards.size() * launch_bytes_);
    SendUpTo(start + launch_bytes_ + kBytesAhead);
    const uint64_t tiles = DivideUp(std::min<uint64_t>(launch_bytes_, size - start), kTile);
    const auto arguments = std::to_array<Argument>({haystack_.device,
                                                    haystack_.offset,
                                                    size,
                                                    start,
                                                    &device_bounds,
                                                    regions,
                                                    edges.start ? 1U : 0U,
                                                    edges.end ? 1U : 0U,
                                                    shards_.get(),
                                                    shard,
                                                    triggers_.get(),
                                                    headers_.get(),
                                                    dfa_cells_.get(),
                                                    results_.get(),
                                                    row_words,
                                                    plant_.get(),
                                                    PlantedText(batches_ + launch),
                                                    launch,
                                                    launches,
                                                    static_cast<uint32_t>(tiles)});
    queue_.Launch(kernels_.program, "find", {tiles + 1, kernels_.group_size}, arguments);
  }
}

// The transfers use memory that the caller's unwinding would free.
void Kernels::Simulate(std::span<Job> jobs, std::span<uint64_t> sets) {
  queue_.DrainOnFailure([&] { RunSimulate(jobs, sets); });
}

void Kernels::RunSimulate(std::span<Job> jobs, std::span<uint64_t> sets) {
  // Words of state and jumps that a job works through in one launch. A GPU's single lanes are slow,
  // and llvmpipe (Mesa 22) breaks off a work-item's loops after 65,535 turns in all.
  const uint32_t fuel = kernels_.is_gpu ? 1U << 11 : 1U << 22;
  DeviceMemory& device_jobs = jobs_.Grow(queue_, jobs.size_bytes());
  DeviceMemory& device_sets = sets_.Grow(queue_, sets.size_bytes());
  queue_.Upload(device_jobs, std::as_bytes(jobs));
  queue_.Write(device_sets, 0, std::as_bytes(sets));
  const auto arguments = std::to_array<Argument>(
      {haystack_.device, haystack_.offset, headers_.get(), nfa_words_.get(), &device_jobs,
       static_cast<uint32_t>(jobs.size()), &device_sets, fuel});
  for (uint64_t left = WorkLeft(jobs); left != 0;) {
    queue_.Launch(kernels_.program, "simulate",
                  {DivideUp(jobs.size(), kernels_.group_size), kernels_.group_size}, arguments);
    queue_.Download(device_jobs, 0, std::as_writable_bytes(jobs));
    const uint64_t before = std::exchange(left, WorkLeft(jobs));
    if (left >= before) {
      Fail(KILN_ERROR_DEVICE, "{} makes no progress in the scan", queue_.context().title());
    }
  }
  queue_.Download(device_sets, 0, std::as_writable_bytes(sets));
}

int32_t Kernels::segment_bytes() const { return kernels_.is_gpu ? 8 * 1024 : 128 * 1024; }

}  // namespace kiln::scan
