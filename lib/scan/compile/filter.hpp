#pragma once

#include "scan/compile/buckets.hpp"

namespace kiln::impl::scan {

// The triggers of a rule or of a set, before they are arranged.
struct Triggers {
  void Append(const Triggers& more);

  std::vector<Trigger> at_start, at_end, in_text;
  std::vector<Outline> windows;  // For those in the text.
};

// cl/scan/shared.h explains these.
struct FilterTables {
  Filter header{};
  std::vector<uint64_t> entries;
  std::vector<uint32_t> slots;  // Slot s has the triggers from element s to element s + 1.
  std::vector<Trigger> triggers;
};

FilterTables BuildFilter(const Triggers& triggers, Encoding encoding);

}  // namespace kiln::impl::scan
