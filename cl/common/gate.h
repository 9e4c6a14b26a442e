// The layout of the gate, which lib/runtime/work/in_flight.hpp explains.
#pragma once

#include "types.h"

#ifdef KILN_HOST
namespace kiln::impl {
#endif

enum {
  // Work-groups spread over several counters, so that cores seldom meet at one.
  kGateCounters = 64,
  kGateCounterWords = 16,  // Each has a cache line to itself.
  kGateClosed = 1 << 30,
};

#ifdef KILN_HOST
}  // namespace kiln::impl
#endif
