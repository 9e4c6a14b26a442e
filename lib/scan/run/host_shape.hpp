// The CPU shape as the host has it: host_shape.cpp, compiled for each set of vector instructions.
#pragma once

#include "cl/scan/shared.h"

namespace kiln::impl::scan {

// What the calls of one scan share. They are plain pointers for the reason in host_dialect.hpp.
struct HostScan {
  const uint8_t* haystack;
  uint32_t size;
  const Filter* filter;
  const uint64_t* entries;
  const uint32_t* slots;
  const Trigger* triggers;
  const RuleHeader* headers;
  uint32_t rules;
  const uint16_t* cells;
  const uint64_t* nfa_words;

  // Only `find` needs these.
  const uint32_t* bounds = nullptr;
  uint32_t regions = 0;
  bool has_start = true, has_end = true, locates = false;
  uint32_t* notes = nullptr;
  uint32_t note_count = 0;
};

struct HostShape {
  // Searches one tile. Returns the count of marks, or more than `most` if they did not all fit.
  uint32_t (*find)(const HostScan& scan, uint32_t tile, uint32_t round, Mark* marks, uint32_t most);
  // Takes one job a little further.
  void (*simulate)(const HostScan& scan, Job& job, uint64_t* sets);
};

extern const HostShape kBaselineShape, kAvx2Shape, kAvx512Shape;

}  // namespace kiln::impl::scan
