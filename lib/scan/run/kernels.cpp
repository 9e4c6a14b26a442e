#include "scan/run/kernels.hpp"

#include <utility>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "scan/family.hpp"
#include "scan/run/plant.hpp"

namespace kiln::scan {
namespace {

// Short enough for a display's watchdog.
constexpr uint64_t kLaunchBytes = 64 * kMiB;
// While a haystack crosses the bus, launches are smaller, and each works beside the next upload.
constexpr uint64_t kLaunchBytesInTransit = 8 * kMiB;
// Further than any walk from a hit goes: see BUDGET in search.cl.
constexpr uint64_t kBytesAhead = 4 * kMiB;
// Of scratch for NFAs' walks. On a CPU that is one for every work-item of a launch.
constexpr uint64_t kMostShares = 4096;

// Symbols that running jobs may still take, and one for each job's ending.
uint64_t WorkLeft(std::span<const Job> jobs) {
  uint64_t left = 0;
  for (const Job& job : jobs) {
    if (job.status == kRunning) left += static_cast<uint64_t>(int64_t{job.stop} - job.at + 1);
  }
  return left;
}

}  // namespace

Kernels::Kernels(Context& context)
    : queue_(context.queue()),
      kernels_(LoadProgram(context, kFamily)),
      reads_host_memory_(!kernels_.is_gpu && context.provider().type == KILN_TYPE_CPU),
      planted_(MakePlant()) {}

void Kernels::Keep(Resident& rules) {
  rules.Keep(queue_, reads_host_memory_);
  plant_.Keep<Plant>(queue_, {planted_.get(), 1});
}

std::shared_ptr<DeviceMemory> Kernels::SetHaystack(const MemoryView& haystack) {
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

void Kernels::Find(Resident& rules, std::span<const uint32_t> bounds, Edges edges, Bitmaps& bitmaps,
                   std::span<const uint32_t> skips) {
  const std::span presence = bitmaps.presence;
  const Tables& tables = rules.tables;
  Keep(rules);
  bitmaps.open.clear();
  if (haystack_.size == 0 || tables.filter.triggers.empty()) {
    std::ranges::fill(presence, 0);
    SendUpTo(haystack_.size);
    queue_.Finish();
  } else {
    const uint64_t launch_bytes = unsent_.empty() ? kLaunchBytes : kLaunchBytesInTransit;
    RunPass({.rules = rules,
             .bounds = bounds,
             .edges = edges,
             .launch_bytes = launch_bytes,
             .launches = static_cast<uint32_t>(DivideUp(haystack_.size, launch_bytes)),
             .skips_index = 0},
            presence.size(), skips);
    const std::span answers = std::span(read_back_).last(1 + presence.size());
    std::ranges::copy(answers.subspan(1), presence.begin());
    const bool gave_up = answers.front() != 0;
    if (gave_up) {
      bitmaps.open.resize(presence.size());
      queue_.Download(*results_.get(), std::span(read_back_).size_bytes(),
                      std::as_writable_bytes(std::span(bitmaps.open)));
      for (size_t word = 0; word < presence.size(); ++word) bitmaps.open[word] &= ~presence[word];
    }
  }
  for (size_t region = 0; region + 1 < bounds.size(); ++region) {
    const bool empty = bounds[region] == bounds[region + 1] && edges.start && edges.end;
    const std::vector<uint32_t>& row = empty ? tables.in_empty_region : tables.in_every_region;
    for (size_t w = 0; w < row.size(); ++w) presence[(region * row.size()) + w] |= row[w];
  }
}

// The results are the planted answers, a flag for giving up, the presence bitmap, a bitmap of the
// pairs found or given up on, and the skips. The first three come back in one read, for which the
// first vouch.
void Kernels::RunPass(Pass pass, size_t bitmap_words, std::span<const uint32_t> skips) {
  const size_t planted_words = size_t{kPlantedResultWords} * pass.launches;
  read_back_.resize(planted_words + 1 + bitmap_words);
  const uint64_t cleared_bytes = sizeof(uint32_t) * (read_back_.size() + bitmap_words);
  if (!skips.empty()) pass.skips_index = static_cast<uint32_t>(cleared_bytes / sizeof(uint32_t));
  DeviceMemory& results = results_.Grow(queue_, cleared_bytes + skips.size_bytes());
  std::fill_n(read_back_.begin(), planted_words, 0);
  ++batches_;
  queue_.DrainOnFailure([&] {
    std::shared_ptr<DeviceMemory> device_bounds = InPlace(std::as_bytes(pass.bounds));
    if (!device_bounds) {
      device_bounds = bounds_.Grow(queue_, pass.bounds.size_bytes()).shared_from_this();
      queue_.Upload(*device_bounds, std::as_bytes(pass.bounds));
    }
    queue_.Write(results, cleared_bytes, std::as_bytes(skips));
    queue_.Clear(results, cleared_bytes);
    LaunchFind(pass, *device_bounds);
    queue_.DownloadUnchecked(results, 0, std::as_writable_bytes(std::span(read_back_)));
  });
  for (uint32_t launch = 0; launch < pass.launches; ++launch) {
    const std::span answer = std::span(read_back_).subspan(size_t{kPlantedResultWords} * launch);
    if (!IsPlantedAnswer(answer.first<kPlantedResultWords>(), PlantedText(batches_ + launch))) {
      Fail(KILN_ERROR_DEVICE, "{} gets a planted region wrong", queue_.context().title());
    }
  }
  queue_.context().health().CountCleanWork();
}

void Kernels::LaunchFind(const Pass& pass, const DeviceMemory& device_bounds) {
  const Resident& rules = pass.rules;
  const auto size = static_cast<uint32_t>(haystack_.size);
  const uint64_t working_items = DivideUp(size, kTile / kernels_.group_size);
  const auto shares = static_cast<uint32_t>(std::min(kMostShares, working_items));
  walks_.Grow(queue_, sizeof(uint64_t) * kWalkShareWords * shares);
  for (uint32_t launch = 0; launch < pass.launches; ++launch) {
    const auto start = static_cast<uint32_t>(launch * pass.launch_bytes);
    SendUpTo(start + pass.launch_bytes + kBytesAhead);
    const uint64_t tiles = DivideUp(std::min<uint64_t>(pass.launch_bytes, size - start), kTile);
    const auto arguments =
        std::to_array<Argument>({haystack_.device,
                                 haystack_.offset,
                                 size,
                                 start,
                                 &device_bounds,
                                 static_cast<uint32_t>(pass.bounds.size() - 1),
                                 pass.edges.start ? 1U : 0U,
                                 pass.edges.end ? 1U : 0U,
                                 rules.filter.get(),
                                 rules.entries.get(),
                                 rules.slots.get(),
                                 rules.triggers.get(),
                                 rules.headers.get(),
                                 rules.dfa_cells.get(),
                                 rules.nfa_words.get(),
                                 walks_.get(),
                                 shares,
                                 results_.get(),
                                 static_cast<uint32_t>(RowWords(rules.tables.headers.size())),
                                 plant_.get(),
                                 PlantedText(batches_ + launch),
                                 launch,
                                 pass.launches,
                                 pass.skips_index,
                                 static_cast<uint32_t>(tiles)});
    queue_.Launch(kernels_.program, "find", {tiles + 1, kernels_.group_size}, arguments);
  }
}

// The transfers use memory that the caller's unwinding would free.
void Kernels::Simulate(const Resident& rules, std::span<Job> jobs, std::span<uint64_t> sets) {
  queue_.DrainOnFailure([&] { RunSimulate(rules, jobs, sets); });
}

void Kernels::RunSimulate(const Resident& rules, std::span<Job> jobs, std::span<uint64_t> sets) {
  // Words of state and jumps that a job works through in one launch. A GPU's single lanes are slow,
  // and llvmpipe (Mesa 22) breaks off a work-item's loops after 65,535 turns in all.
  const uint32_t fuel = kernels_.is_gpu ? 1U << 11 : 1U << 22;
  DeviceMemory& device_jobs = jobs_.Grow(queue_, jobs.size_bytes());
  DeviceMemory& device_sets = sets_.Grow(queue_, sets.size_bytes());
  queue_.Upload(device_jobs, std::as_bytes(jobs));
  queue_.Write(device_sets, 0, std::as_bytes(sets));
  const auto arguments = std::to_array<Argument>(
      {haystack_.device, haystack_.offset, rules.headers.get(), rules.nfa_words.get(), &device_jobs,
       static_cast<uint32_t>(jobs.size()), &device_sets, rules.tables.filter.header.first_checked,
       fuel});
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
