#pragma once

#include "scan/compile/text_kinds.hpp"
#include "scan/compile/window.hpp"

namespace kiln::impl::scan {

// What the kernels know of a window.
struct Outline {
  explicit Outline(const Window& window);

  // The codes of the byte before the window, and then those of its places.
  std::array<Codes, kPlaces + 1> codes{};
  // The bits in which all bytes of each place agree, and their values, the first place lowest.
  uint64_t mask = 0;
  uint64_t value = 0;
  // For each place, a bit for each value that a byte's low or high half may have.
  std::array<uint16_t, kPlaces> lows{}, highs{};
  Symbols run_bytes = kAnyByte;  // The bytes that every place allows.
};

// The triggers of a rule or of a set, before they are arranged.
struct Triggers {
  std::vector<Trigger> at_start, at_end, in_text;
  std::vector<Outline> windows;  // Each trigger of `in_text` has one.
};

// The host loads an entry as one vector.
struct alignas(32) Entry {
  std::array<uint64_t, kEntryWords> words;
};

// cl/scan/shared.h explains these.
struct FilterTables {
  Filter header{};
  std::vector<Entry> entries;
  std::vector<uint32_t> coarse;
  std::vector<uint32_t> slots;  // Slot s has the triggers from element s to element s + 1.
  std::vector<Trigger> triggers;
};

// `groups` has each window's.
Sieve BuildSieve(std::span<const Outline> windows, std::span<const uint32_t> groups);

FilterTables BuildFilter(const Triggers& triggers, Encoding encoding);

}  // namespace kiln::impl::scan
