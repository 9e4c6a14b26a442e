#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cl/scan/shared.h"
#include "runtime/programs/family.hpp"
#include "runtime/work/workspace.hpp"
#include "scan/compile/tables.hpp"
#include "scan/engine.hpp"

namespace kiln::impl::scan {

// A large table, which a processor reads where it lies.
class LargeTable {
 public:
  // With an `owner` of the bytes, they are read in place.
  void Keep(Queue& queue, std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
    if (owner && !view_ && !bytes.empty()) view_ = queue.backend().View(bytes);
    if (view_) {
      view_->owner = std::move(owner);
    } else {
      copy_.Keep(queue, bytes);
    }
  }

  [[nodiscard]] DeviceMemory* get() const { return view_ ? view_.get() : copy_.get(); }

 private:
  std::shared_ptr<DeviceMemory> view_;
  Workspace copy_;
};

// Some tables on a device.
struct Resident {
  explicit Resident(std::shared_ptr<const Tables> original) : owner(std::move(original)) {}

  // Uploads them the first time, and after a failure.
  void Keep(Queue& queue, bool in_place) {
    filter.Keep<Filter>(queue, {&tables.filter.header, 1});
    entries.Keep<uint64_t>(queue, tables.filter.entries);
    slots.Keep<uint32_t>(queue, tables.filter.slots);
    triggers.Keep<Trigger>(queue, tables.filter.triggers);
    headers.Keep(queue, std::as_bytes(std::span(tables.headers)), in_place ? owner : nullptr);
    dfa_cells.Keep(queue, std::as_bytes(std::span(tables.dfa_cells)), in_place ? owner : nullptr);
    nfa_words.Keep(queue, std::as_bytes(std::span(tables.nfa_words)), in_place ? owner : nullptr);
  }

  std::shared_ptr<const Tables> owner;
  const Tables& tables = *owner;
  Workspace filter, entries, slots, triggers;
  LargeTable headers, dfa_cells, nfa_words;
};

// The known regions, which every launch scans beside the client's, and what must be found in them.

std::unique_ptr<const KnownRegions> MakeKnownRegions();

// Which of its texts a launch scans. Consecutive ones differ, so that old results do not pass for
// new ones, and each has a match, so that zeros do not pass either.
uint32_t KnownText(uint64_t launch);

bool IsKnownAnswer(const LaunchResults& answer, uint32_t text);

// For `simulate`: appends a job for each known region, and its sets.
void AppendKnownJobs(std::vector<Job>& jobs, std::vector<uint64_t>& sets);
bool IsKnownAnswer(std::span<const Job, kKnownRegions> jobs, uint32_t text);

// The two kernels, and the haystack that they read.
class Kernels {
 public:
  explicit Kernels(Context& context);

  // Sends the rules to the device, if they are not there. Find does so too.
  void Keep(Resident& rules);

  // Sets the text that the calls below read. Host memory must outlive the returned object.
  [[nodiscard]] std::shared_ptr<DeviceMemory> SetHaystack(const MemoryView& haystack);

  // Which of the first region's start and the last one's end are real, in a piece of a stream.
  struct Edges {
    bool start = true;
    bool end = true;
  };

  // A bit for each region and rule.
  struct Bitmaps {
    std::span<uint32_t> presence;
    // The pairs that walks did not decide. Empty if there are none.
    std::vector<uint32_t> open{};
  };

  // Filters and confirms. `rounds` is empty, or has 0 for each tile to search and kNoRound for the
  // others.
  void Find(Resident& rules, std::span<const uint32_t> bounds, Edges edges, Bitmaps& bitmaps,
            std::span<const uint32_t> rounds = {});

  // Runs the jobs to their ends.
  void Simulate(const Resident& rules, std::vector<Job>& jobs, std::vector<uint64_t>& sets);

  // How much of a region one job should start matches in.
  [[nodiscard]] int32_t segment_bytes() const;

 private:
  // What all launches of one Find share.
  struct Pass {
    const Resident& rules;
    std::span<const uint32_t> bounds;
    Edges edges;
    uint64_t launch_bytes;
    uint32_t launches;
    uint32_t rounds_index = 0;
    uint32_t round = 0;
  };

  [[nodiscard]] Workspace::Placement placement() const;
  // Starts the haystack on its way to the device, unless it is so already.
  void SendHaystack(const std::function<void(uint64_t sent)>& meanwhile = nullptr);
  // Runs every round of a search, and leaves the results in `read_back_`.
  void RunPass(Pass pass, size_t bitmap_words, std::span<const uint32_t> rounds);
  // Returns those of the launches that may have left tiles for another round.
  std::vector<uint32_t> RunRound(const Pass& pass, std::span<const uint32_t> launches);
  void LaunchFind(const Pass& pass, uint32_t launch);
  [[nodiscard]] uint32_t FuelFor(std::span<const Job> jobs) const;

  Queue& queue_;
  LoadedProgram kernels_;
  bool reads_host_memory_;
  uint64_t launch_steps_;  // The most work that a launch takes on.
  std::unique_ptr<const KnownRegions> known_;
  Workspace known_on_device_, text_, bounds_, results_, walks_, jobs_, sets_;
  MemoryView haystack_;
  std::span<const std::byte> unsent_;  // The haystack, if it is still to be uploaded.
  uint64_t turns_ = 0;                 // Chooses the known text of each launch.
  std::vector<uint32_t> read_back_;
};

}  // namespace kiln::impl::scan
