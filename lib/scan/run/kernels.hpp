#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cl/scan/shared.h"
#include "runtime/programs/family.hpp"
#include "runtime/work/memory_view.hpp"
#include "runtime/work/workspace.hpp"
#include "scan/compile/tables.hpp"
#include "scan/query.hpp"
#include "scan/run/host_shape.hpp"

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

// Some tables, and their copies on a device.
struct Resident {
  explicit Resident(std::shared_ptr<const Tables> original) : owner(std::move(original)) {}

  // Uploads them the first time, and after a failure.
  void Keep(Queue& queue, bool in_place) {
    filter.Keep<Filter>(queue, {&tables.filter.header, 1});
    entries.Keep<Entry>(queue, tables.filter.entries);
    coarse.Keep<uint32_t>(queue, tables.filter.coarse);
    slots.Keep<uint32_t>(queue, tables.filter.slots);
    triggers.Keep<Trigger>(queue, tables.filter.triggers);
    headers.Keep(queue, std::as_bytes(std::span(tables.headers)), in_place ? owner : nullptr);
    dfa_cells.Keep(queue, std::as_bytes(std::span(tables.dfa_cells)), in_place ? owner : nullptr);
    nfa_words.Keep(queue, std::as_bytes(std::span(tables.nfa_words)), in_place ? owner : nullptr);
  }

  std::shared_ptr<const Tables> owner;
  const Tables& tables = *owner;
  Workspace filter, entries, coarse, slots, triggers;
  LargeTable headers, dfa_cells, nfa_words;
};

// The kernels on one provider, and the haystack that they read.
class Kernels : public Resource {
 public:
  // Sends the rules to the device, so that the first scan need not.
  virtual void Prepare(Resident& rules) = 0;

  // Sets the text that the calls below read. Host memory must outlive the returned object.
  [[nodiscard]] virtual std::shared_ptr<DeviceMemory> SetHaystack(const MemoryView& haystack,
                                                                  const Control& control) = 0;

  // Filters and confirms. `rounds` is empty, or has 0 for each tile to search and kNoRound for the
  // others.
  virtual std::vector<Mark> Find(Resident& rules, const Query& query,
                                 std::span<const uint32_t> rounds = {}) = 0;

  // Runs the jobs to their ends.
  virtual void Simulate(const Resident& rules, std::vector<Job>& jobs,
                        std::vector<uint64_t>& sets) = 0;

  // How much of a region one job should start matches in.
  [[nodiscard]] virtual int32_t segment_bytes() const { return 128 * 1024; }
};

// Every launch also scans the known regions, and fails if it gets them wrong. These ignore
// `control`, since the queue interrupts them.
std::unique_ptr<Kernels> MakeDeviceKernels(Context& context);
// Those that this processor can run, the widest last.
std::vector<const HostShape*> HostShapes();
std::unique_ptr<Kernels> MakeHostKernels(const HostShape& shape = *HostShapes().back());

// The words in each table of notes: see cl/scan/marks.cl.
inline uint32_t NoteCount(const Tables& tables, const Query& query) {
  constexpr uint64_t kQuickToClear = 4096;
  const uint64_t parts =
      query.bounds.size() + (query.locates ? query.bounds.back() / kMarkBytes : 0);
  const uint64_t rules = tables.headers.size();
  return static_cast<uint32_t>(
      std::bit_ceil(std::max(rules, std::min(parts * rules, kQuickToClear))));
}

}  // namespace kiln::impl::scan
