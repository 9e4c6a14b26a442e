#pragma once

#include "runtime/work/memory_view.hpp"
#include "scan/compile/rules.hpp"

namespace kiln::impl::scan {

// How far a stream has got.
struct StreamState {
  explicit StreamState(const Rules& rules) : row(rules.row_words()) {
    for (const RuleHeader& header : rules.tables.headers) live.emplace_back(header.words);
  }

  bool begun = false;
  // In UTF-8 mode, the start of a character that the next piece may complete.
  std::vector<std::byte> held;
  std::vector<uint32_t> row;
  // For each rule not yet in the row, a bit for each position that took the latest symbol.
  std::vector<std::vector<uint64_t>> live;
};

// A set of rules on one provider. Call it with the queue's lock.
class Engine : public Resource {
 public:
  // Region r is from bounds[r] to bounds[r + 1]. Overwrites all of `presence`.
  virtual void Scan(const MemoryView& haystack, std::span<const uint32_t> bounds,
                    std::span<uint32_t> presence, const Control& control) = 0;
  // `piece` is in host memory, and cuts no UTF-8 character. The caller sets `begun` afterwards.
  virtual void Continue(const MemoryView& piece, bool is_last, StreamState& state,
                        const Control& control) = 0;
};

// The reference runs each rule's automaton one symbol at a time, with none of the devices' tables.
std::unique_ptr<Engine> MakeHostEngine(const Rules& rules);
// Every launch of this engine also scans the known regions, and fails if it gets them wrong. It
// ignores `control`, since the queue interrupts it.
std::unique_ptr<Engine> MakeDeviceEngine(Context& context,
                                         const std::shared_ptr<const Rules>& rules);

}  // namespace kiln::impl::scan
