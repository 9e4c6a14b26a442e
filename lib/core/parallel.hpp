#pragma once

#include <cstdint>
#include <functional>

#include "kiln/kiln.h"

namespace kiln {

// A pool of the client's. Without one, threads are started for each loop.
struct Threads {
  kiln_threads_callback run = nullptr;
  void* user_data = nullptr;
};

// Calls `work` for every index below `count`, on all processors, with default floating-point modes.
// Fewer than `grain` calls are not worth a thread. The first exception is rethrown, but on a pool
// there must be none.
void ParallelFor(uint64_t count, uint64_t grain, const std::function<void(uint64_t index)>& work,
                 const Threads& pool = {});

}  // namespace kiln
