#pragma once

#include "runtime/workspace.hpp"
#include "scan/compile/tables.hpp"

namespace kiln::scan {

// A large table, which a processor reads where it lies.
class LargeTable {
 public:
  void Keep(Queue& queue, std::span<const std::byte> bytes, bool in_place) {
    if (in_place && !view_ && !bytes.empty()) view_ = queue.backend().View(bytes);
    if (!view_) copy_.Keep(queue, bytes);
  }

  [[nodiscard]] DeviceMemory* get() const { return view_ ? view_.get() : copy_.get(); }

 private:
  std::shared_ptr<DeviceMemory> view_;
  Workspace copy_;
};

// Some tables on a device. They must outlive this.
struct Resident {
  explicit Resident(const Tables& original) : tables(original) {}

  // Uploads them the first time, and after a failure.
  void Keep(Queue& queue, bool in_place) {
    filter.Keep<Filter>(queue, {&tables.filter.header, 1});
    entries.Keep<uint64_t>(queue, tables.filter.entries);
    slots.Keep<uint32_t>(queue, tables.filter.slots);
    triggers.Keep<Trigger>(queue, tables.filter.triggers);
    headers.Keep(queue, std::as_bytes(std::span(tables.headers)), in_place);
    dfa_cells.Keep(queue, std::as_bytes(std::span(tables.dfa_cells)), in_place);
    nfa_words.Keep(queue, std::as_bytes(std::span(tables.nfa_words)), in_place);
  }

  const Tables& tables;
  Workspace filter, entries, slots, triggers;
  LargeTable headers, dfa_cells, nfa_words;
};

}  // namespace kiln::scan
