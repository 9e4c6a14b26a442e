// In place of the toolkit's header. A copy happens only when its thread waits for it, so that a
// missing wait shows.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "shims/standin/cuda_threads.hpp"

struct AsyncCopy {
  void* to;
  const void* from;
  size_t size;
  bool is_committed = false;
};

inline std::vector<AsyncCopy>& CopiesOfThisThread() {
  static auto* const copies = new std::array<std::vector<AsyncCopy>, 256>;
  return copies->at(threadIdx.x);
}

inline void __pipeline_memcpy_async(void* to, const void* from, size_t size) {
  CopiesOfThisThread().push_back({.to = to, .from = from, .size = size});
}

inline void __pipeline_commit() {
  for (AsyncCopy& copy : CopiesOfThisThread()) copy.is_committed = true;
}

inline void __pipeline_wait_prior(size_t /*batches_left*/) {
  std::erase_if(CopiesOfThisThread(), [](const AsyncCopy& copy) {
    if (copy.is_committed) std::memcpy(copy.to, copy.from, copy.size);
    return copy.is_committed;
  });
}
