#pragma once

#include "runtime/work/workspace.hpp"
#include "scan/compile/tables.hpp"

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

}  // namespace kiln::impl::scan
