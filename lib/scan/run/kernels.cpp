#include "scan/run/kernels.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "scan/family.hpp"

namespace kiln::impl::scan {
namespace {

// A launch of this many bytes is short enough for a display's watchdog.
constexpr uint64_t kLaunchBytes = 64 * kMiB;
// While a haystack crosses the bus, launches are smaller, and each works beside the next upload.
constexpr uint64_t kLaunchBytesInTransit = 8 * kMiB;
// No walk from a hit reads this far beyond its launch: see BUDGET in search.cl.
constexpr uint64_t kBytesAhead = 4 * kMiB;
// The scratch for NFAs' walks has this many shares. On a CPU, every work-item of a launch gets one.
constexpr uint64_t kMostShares = 4096;
// The time of a scan depends on its text, so a launch counts its steps, and takes on only this many
// for each compute unit. They take a core about a tenth of a second.
constexpr uint64_t kStepsOfAUnit = 1 << 25;
// A haystack up to this size is copied sooner than it is lent.
constexpr uint64_t kLargestCopied = 64 * kKiB;

constexpr size_t kLaunchResultWords = sizeof(LaunchResults) / sizeof(uint32_t);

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
      kernels_(ProgramOf(context, kFamily)),
      reads_host_memory_(!kernels_.is_gpu && context.provider().type == KILN_TYPE_CPU),
      launch_steps_(kStepsOfAUnit * context.provider().compute_units),
      known_(MakeKnownRegions()) {}

void Kernels::Keep(Resident& rules) {
  rules.Keep(queue_, reads_host_memory_);
  known_on_device_.Keep<KnownRegions>(queue_, {known_.get(), 1});
}

std::shared_ptr<DeviceMemory> Kernels::SetHaystack(const MemoryView& haystack) {
  haystack_ = {.device = haystack.device, .offset = haystack.offset, .size = haystack.size};
  unsent_ = {};
  if (haystack.device != nullptr || haystack.size == 0) return nullptr;
  std::shared_ptr<DeviceMemory> text;
  if (reads_host_memory_ && haystack.size > kLargestCopied)
    text = queue_.backend().Borrow(haystack.host_bytes());
  if (text) {
    text->loan = std::make_shared<Loan>();  // It has no callback, so the kernels get the gate.
    haystack_.offset = static_cast<uint64_t>(haystack.host - text->in_place);
  } else {
    text = text_.Grow(queue_, haystack.size, placement()).shared_from_this();
    haystack_.offset = 0;
    unsent_ = haystack.host_bytes();
  }
  haystack_.device = text.get();
  if (text->in_place != nullptr) SendHaystack();
  return text;
}

Workspace::Placement Kernels::placement() const {
  return reads_host_memory_ ? Workspace::Placement::kInPlace : Workspace::Placement::kOnDevice;
}

void Kernels::SendHaystack(const std::function<void(uint64_t sent)>& meanwhile) {
  if (unsent_.empty()) return;
  queue_.Write(*text_.get(), 0, std::exchange(unsent_, {}), {.meanwhile = meanwhile});
}

void Kernels::Find(Resident& rules, std::span<const uint32_t> bounds, Edges edges, Bitmaps& bitmaps,
                   std::span<const uint32_t> rounds) {
  const std::span presence = bitmaps.presence;
  const Tables& tables = rules.tables;
  Keep(rules);
  bitmaps.open.clear();
  if (haystack_.size == 0 || tables.filter.triggers.empty()) {
    std::ranges::fill(presence, 0);
    SendHaystack();
    queue_.Finish();
  } else {
    const uint64_t launch_bytes = unsent_.empty() ? kLaunchBytes : kLaunchBytesInTransit;
    RunPass({.rules = rules,
             .bounds = bounds,
             .edges = edges,
             .launch_bytes = launch_bytes,
             .launches = static_cast<uint32_t>(DivideUp(haystack_.size, launch_bytes))},
            presence.size(), rounds);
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

// The results are the LaunchResults, a flag for giving up, the presence bitmap, a bitmap of the
// pairs found or given up on, and the tiles' rounds. The first three come back in one read, and the
// known regions' answers show that the read worked.
void Kernels::RunPass(Pass pass, size_t bitmap_words, std::span<const uint32_t> rounds) {
  read_back_.resize((kLaunchResultWords * pass.launches) + 1 + bitmap_words);
  pass.rounds_index = static_cast<uint32_t>(read_back_.size() + bitmap_words);
  const uint64_t bytes = sizeof(uint32_t) * (pass.rounds_index + DivideUp(haystack_.size, kTile));
  DeviceMemory& results = results_.Grow(queue_, bytes);
  const std::span bounds = std::as_bytes(pass.bounds);
  // A copy in place waits for the queue to be idle, so it comes before any other work.
  queue_.Write(bounds_.Grow(queue_, bounds.size(), placement()), 0, bounds);
  queue_.Clear(results, bytes);
  queue_.Write(results, sizeof(uint32_t) * pass.rounds_index, std::as_bytes(rounds));

  std::vector<uint32_t> launches(pass.launches);
  std::iota(launches.begin(), launches.end(), 0);
  for (launches = RunRound(pass, launches); !launches.empty();
       launches = RunRound(pass, launches)) {
    ++pass.round;
    queue_.Clear(results, sizeof(LaunchResults) * pass.launches);
  }
  queue_.context().health().CountCleanWork();
}

std::vector<uint32_t> Kernels::RunRound(const Pass& pass, std::span<const uint32_t> launches) {
  ++turns_;
  size_t next = 0;
  const auto launch_what_has_arrived = [&](uint64_t sent) {
    for (; next < launches.size(); ++next) {
      if (((launches[next] + 1) * pass.launch_bytes) + kBytesAhead > sent) return;
      if (next != 0) queue_.Submit();
      LaunchFind(pass, launches[next]);
    }
  };
  SendHaystack(launch_what_has_arrived);
  launch_what_has_arrived(kUnlimited);
  queue_.DownloadUnchecked(*results_.get(), 0, std::as_writable_bytes(std::span(read_back_)));
  std::vector<uint32_t> unfinished;
  for (const uint32_t launch : launches) {
    LaunchResults answer;
    std::memcpy(&answer, &read_back_[kLaunchResultWords * launch], sizeof answer);
    if (!IsKnownAnswer(answer, KnownText(turns_ + launch))) {
      Fail(KILN_ERROR_DEVICE, "{} gets a known region wrong", queue_.context().title());
    }
    if (answer.work_done >= launch_steps_ / kStepsOfWork) unfinished.push_back(launch);
  }
  return unfinished;
}

void Kernels::LaunchFind(const Pass& pass, uint32_t launch) {
  const Resident& rules = pass.rules;
  const auto size = static_cast<uint32_t>(haystack_.size);
  const uint64_t working_items = DivideUp(size, kTile / kernels_.group_size);
  const auto shares = static_cast<uint32_t>(std::min(kMostShares, working_items));
  walks_.Grow(queue_, sizeof(uint64_t) * kWalkShareWords * shares);
  const auto start = static_cast<uint32_t>(launch * pass.launch_bytes);
  const uint64_t tiles = DivideUp(std::min<uint64_t>(pass.launch_bytes, size - start), kTile);
  const auto arguments =
      std::to_array<Argument>({haystack_.device,
                               haystack_.offset,
                               size,
                               start,
                               bounds_.get(),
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
                               known_on_device_.get(),
                               KnownText(turns_ + launch),
                               launch,
                               pass.launches,
                               pass.rounds_index,
                               pass.round,
                               static_cast<uint32_t>(launch_steps_ / kStepsOfWork),
                               static_cast<uint32_t>(tiles)});
  queue_.Launch(kernels_.program, "find", {tiles + 1, kernels_.group_size}, arguments);
}

// How many words of state and jumps each job may work through in one launch. A GPU's single lanes
// are slow, so they get less.
uint32_t Kernels::FuelFor(std::span<const Job> jobs) const {
  constexpr uint64_t kLeast = 512;  // This is enough for a job on a known region.
  const uint64_t most = kernels_.is_gpu ? 1U << 11 : 1U << 22;
  const auto running = static_cast<uint64_t>(std::ranges::count(jobs, kRunning, &Job::status));
  return static_cast<uint32_t>(std::clamp(launch_steps_ / running, kLeast, most));
}

void Kernels::Simulate(const Resident& rules, std::vector<Job>& jobs, std::vector<uint64_t>& sets) {
  const size_t count = jobs.size();
  AppendKnownJobs(jobs, sets);
  const std::span all_jobs = std::as_writable_bytes(std::span(jobs));
  const std::span all_sets = std::as_writable_bytes(std::span(sets));
  const std::span real_jobs = std::span(jobs).first(count);
  DeviceMemory& device_jobs = jobs_.Grow(queue_, all_jobs.size());
  DeviceMemory& device_sets = sets_.Grow(queue_, all_sets.size());
  queue_.Upload(device_jobs, all_jobs);
  queue_.Write(device_sets, 0, all_sets);
  for (uint64_t left = WorkLeft(real_jobs); left != 0;) {
    ++turns_;
    const auto arguments = std::to_array<Argument>(
        {haystack_.device, haystack_.offset, rules.headers.get(), rules.nfa_words.get(),
         &device_jobs, static_cast<uint32_t>(jobs.size()), &device_sets,
         rules.tables.filter.header.first_checked, FuelFor(real_jobs), known_on_device_.get(),
         KnownText(turns_)});
    queue_.Launch(kernels_.program, "simulate",
                  {DivideUp(jobs.size(), kernels_.group_size), kernels_.group_size}, arguments);
    queue_.DownloadUnchecked(device_jobs, 0, all_jobs);
    const uint64_t before = std::exchange(left, WorkLeft(real_jobs));
    const std::span known = std::span(jobs).last<kKnownRegions>();
    if (left >= before || !IsKnownAnswer(known, KnownText(turns_))) {
      Fail(KILN_ERROR_DEVICE, "{} gets a known region wrong, or makes no progress in the scan",
           queue_.context().title());
    }
  }
  queue_.Download(device_sets, 0, all_sets);
  jobs.resize(count);
}

int32_t Kernels::segment_bytes() const { return kernels_.is_gpu ? 8 * 1024 : 128 * 1024; }

}  // namespace kiln::impl::scan
