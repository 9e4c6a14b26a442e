#include "scan/run/device_kernels.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "core/sizes.hpp"
#include "scan/family.hpp"

namespace kiln::impl::scan {
namespace {

// A launch of this many bytes is short enough for a display's watchdog.
constexpr uint64_t kLaunchBytes = 64 * kMiB;
// `sift` leaves slow tiles for later, and each `confirm` waits for its longest walk, so they take
// more.
constexpr uint64_t kLaunchBytesOfSift = 256 * kMiB;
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
// The GPU shape's ways are timed on the first haystack of at least the one size, up to the other.
constexpr uint64_t kLeastCompared = 8 * kMiB;
constexpr uint64_t kMostTimed = 64 * kMiB;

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

DeviceKernels::DeviceKernels(Context& context)
    : queue_(context.queue()),
      kernels_(ProgramOf(context, kFamily)),
      reads_host_memory_(!kernels_.is_gpu && context.provider().type == KILN_TYPE_CPU),
      launch_steps_(kStepsOfAUnit * context.provider().compute_units),
      known_(MakeKnownRegions()) {}

void DeviceKernels::Prepare(Resident& rules) {
  Keep(rules);
  queue_.Finish();
}

void DeviceKernels::Keep(Resident& rules) {
  rules.Keep(queue_, reads_host_memory_);
  known_on_device_.Keep<KnownRegions>(queue_, {known_.get(), 1});
}

std::shared_ptr<DeviceMemory> DeviceKernels::SetHaystack(const MemoryView& haystack,
                                                         const Control& /*control*/) {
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

Workspace::Placement DeviceKernels::placement() const {
  return reads_host_memory_ ? Workspace::Placement::kInPlace : Workspace::Placement::kOnDevice;
}

void DeviceKernels::SendHaystack(const std::function<void(uint64_t sent)>& meanwhile) {
  if (unsent_.empty()) return;
  queue_.Write(*text_.get(), 0, std::exchange(unsent_, {}), {.meanwhile = meanwhile});
}

std::vector<Mark> DeviceKernels::Find(Resident& rules, const Query& query,
                                      std::span<const uint32_t> rounds) {
  Keep(rules);
  if (haystack_.size == 0 || rules.tables.filter.triggers.empty()) {
    SendHaystack();
    queue_.Finish();
    return {};
  }
  const std::span bounds = std::as_bytes(query.bounds);
  // A copy in place waits for the queue to be idle, so it comes before any other work.
  queue_.Write(bounds_.Grow(queue_, bounds.size(), placement()), 0, bounds);
  // Until there is a timing, the ways take turns, so a self-test checks both.
  const bool sifts = kernels_.is_gpu && sifts_.value_or(passes_++ % 2 == 0);
  std::vector<Mark> marks = RunPass({.rules = rules, .query = query, .sifts = sifts}, rounds);
  if (kernels_.is_gpu && !sifts_ && rounds.empty() && haystack_.size >= kLeastCompared) {
    sifts_ = IsSiftingFaster(rules, query);
  }
  queue_.context().health().CountCleanWork();
  return marks;
}

bool DeviceKernels::IsSiftingFaster(const Resident& rules, const Query& query) {
  std::vector<uint32_t> rounds(DivideUp(haystack_.size, kTile), kNoRound);
  std::fill_n(rounds.begin(), std::min<uint64_t>(rounds.size(), kMostTimed / kTile), 0);
  // A way's first run allocates its memory, so the better of two counts.
  std::array best{HUGE_VAL, HUGE_VAL};
  for (const size_t way : {0, 1, 0, 1}) {
    const Stopwatch stopwatch;
    RunPass({.rules = rules, .query = query, .sifts = way == 1}, rounds);
    best[way] = std::min(best[way], stopwatch.seconds());
  }
  queue_.context().log()(
      KILN_LOG_INFO, "{} scans a sample in {:.3f} ms with one kernel, and in {:.3f} ms with two",
      queue_.context().title(), 1e3 * best[0], 1e3 * best[1]);
  return best[1] < best[0];
}

std::vector<Mark> DeviceKernels::RunPass(Pass pass, std::span<const uint32_t> rounds) {
  pass.launch_bytes = pass.sifts ? kLaunchBytesOfSift : kLaunchBytes;
  if (!unsent_.empty()) pass.launch_bytes = kLaunchBytesInTransit;
  pass.launches = static_cast<uint32_t>(DivideUp(haystack_.size, pass.launch_bytes));
  read_back_.resize(1 + (kLaunchResultWords * pass.launches));
  const uint64_t result_bytes = std::span(read_back_).size_bytes();
  DeviceMemory& results = results_.Grow(queue_, result_bytes);
  const uint64_t table_bytes = 2 * sizeof(uint32_t) * NoteCount(pass.rules.tables, pass.query);
  const uint64_t note_bytes = table_bytes + (sizeof(uint32_t) * DivideUp(haystack_.size, kTile));
  DeviceMemory& notes = notes_.Grow(queue_, note_bytes);
  queue_.Clear(notes, note_bytes);
  queue_.Write(notes, table_bytes, std::as_bytes(rounds));
  const uint64_t usual_marks = std::min(haystack_.size, 64 + (haystack_.size / 1024));
  pass.most_marks = std::max(marks_needed_, static_cast<uint32_t>(usual_marks));

  std::vector<Mark> marks;
  std::vector<uint32_t> launches(pass.launches);
  std::iota(launches.begin(), launches.end(), 0);
  for (; !launches.empty(); ++pass.round) {
    marks_.Grow(queue_, sizeof(Mark) * pass.most_marks);
    queue_.Clear(results, result_bytes);
    launches = RunRound(pass, launches);
    CollectMarks(pass, marks);
    pass.most_marks = std::max(pass.most_marks, marks_needed_);
  }
  return marks;
}

void DeviceKernels::CollectMarks(const Pass& pass, std::vector<Mark>& marks) {
  const uint32_t wanted = read_back_.front();
  if (wanted == 0) return;
  const uint32_t count = std::min(wanted, pass.most_marks);
  marks.resize(marks.size() + count);
  const std::span added = std::span(marks).last(count);
  queue_.Download(*marks_.get(), 0, std::as_writable_bytes(added));
  const std::span bounds = pass.query.bounds;
  for (const Mark& mark : added) {
    if (mark.region >= bounds.size() - 1 || mark.rule >= pass.rules.tables.headers.size() ||
        PlaceOf(mark) < bounds[mark.region] || PlaceOf(mark) > bounds[mark.region + 1]) {
      Fail(KILN_ERROR_DEVICE, "{} reports a match outside the text", queue_.context().title());
    }
  }
  if (wanted == count) return;
  const uint64_t room = std::min(queue_.context().largest_buffer(), 4 * kGiB) / sizeof(Mark);
  if (pass.most_marks >= room)
    Fail(KILN_ERROR_OUT_OF_MEMORY, "the batch has too many matches; split it");
  marks_needed_ = static_cast<uint32_t>(std::min(room, uint64_t{4} * pass.most_marks));
}

// The known regions' answers show that the read worked.
std::vector<uint32_t> DeviceKernels::RunRound(const Pass& pass,
                                              std::span<const uint32_t> launches) {
  ++turns_;
  size_t next = 0;
  const auto launch_what_has_arrived = [&](uint64_t sent) {
    for (; next < launches.size(); ++next) {
      if (((launches[next] + 1) * pass.launch_bytes) + kBytesAhead > sent) return;
      if (next != 0) queue_.Submit();
      Launch(pass, launches[next]);
    }
  };
  SendHaystack(launch_what_has_arrived);
  launch_what_has_arrived(kUnlimited);
  queue_.DownloadUnchecked(*results_.get(), 0, std::as_writable_bytes(std::span(read_back_)));
  std::vector<uint32_t> unfinished;
  for (const uint32_t launch : launches) {
    LaunchResults answer;
    std::memcpy(&answer, &read_back_[1 + (kLaunchResultWords * launch)], sizeof answer);
    if (!IsKnownAnswer(*known_, answer, KnownText(turns_ + launch))) {
      Fail(KILN_ERROR_DEVICE, "{} gets a known region wrong", queue_.context().title());
    }
    if (answer.has_postponed != 0) unfinished.push_back(launch);
  }
  return unfinished;
}

void DeviceKernels::Launch(const Pass& pass, uint32_t launch) {
  const Resident& rules = pass.rules;
  const auto size = static_cast<uint32_t>(haystack_.size);
  const uint64_t working_items = DivideUp(size, kTile / kernels_.group_size);
  const auto shares = static_cast<uint32_t>(std::min(kMostShares, working_items));
  walks_.Grow(queue_, sizeof(uint64_t) * kWalkShareWords * shares);
  const auto start = static_cast<uint32_t>(launch * pass.launch_bytes);
  const uint64_t tiles = DivideUp(std::min<uint64_t>(pass.launch_bytes, size - start), kTile);
  const Query& query = pass.query;
  // FIND_PARAMETERS in cl/scan/search.cl names these.
  std::vector<Argument> arguments{haystack_.device,
                                  haystack_.offset,
                                  size,
                                  start,
                                  bounds_.get(),
                                  static_cast<uint32_t>(query.bounds.size() - 1),
                                  query.edges.start ? 1U : 0U,
                                  query.edges.end ? 1U : 0U,
                                  query.locates ? 1U : 0U,
                                  rules.filter.get(),
                                  rules.entries.get(),
                                  rules.slots.get(),
                                  rules.triggers.get(),
                                  rules.headers.get(),
                                  static_cast<uint32_t>(rules.tables.headers.size()),
                                  rules.dfa_cells.get(),
                                  rules.nfa_words.get(),
                                  walks_.get(),
                                  shares,
                                  notes_.get(),
                                  NoteCount(rules.tables, query),
                                  marks_.get(),
                                  pass.most_marks,
                                  results_.get(),
                                  known_on_device_.get(),
                                  KnownText(turns_ + launch),
                                  launch,
                                  pass.round,
                                  static_cast<uint32_t>(launch_steps_ / kStepsOfWork),
                                  static_cast<uint32_t>(tiles)};
  const Grid grid{tiles + 1, kernels_.group_size};
  if (!pass.sifts || pass.round != 0) {
    queue_.Launch(kernels_.program, "find", grid, arguments);
    return;
  }
  candidates_.Grow(queue_, sizeof(Candidate) *
                               (kKnownRegions + std::min<uint64_t>(tiles * grid.group_size, size)));
  arguments.insert(arguments.begin(), {rules.coarse.get(), candidates_.get()});
  queue_.Launch(kernels_.program, "sift", grid, arguments);
  queue_.Launch(kernels_.program, "confirm", grid, arguments);
}

// How many words of state and jumps each job may work through in one launch. A GPU's single lanes
// are slow, so they get less.
uint32_t DeviceKernels::FuelFor(std::span<const Job> jobs) const {
  constexpr uint64_t kLeast = 512;  // This is enough for a job on a known region.
  const uint64_t most = kernels_.is_gpu ? 1U << 11 : 1U << 22;
  const auto running = static_cast<uint64_t>(std::ranges::count(jobs, kRunning, &Job::status));
  return static_cast<uint32_t>(std::clamp(launch_steps_ / running, kLeast, most));
}

void DeviceKernels::Simulate(const Resident& rules, std::vector<Job>& jobs,
                             std::vector<uint64_t>& sets) {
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

int32_t DeviceKernels::segment_bytes() const {
  return kernels_.is_gpu ? 8 * 1024 : Kernels::segment_bytes();
}

std::unique_ptr<Kernels> MakeDeviceKernels(Context& context) {
  return std::make_unique<DeviceKernels>(context);
}

}  // namespace kiln::impl::scan
