// What the files of the stand-in driver share.
#pragma once

#include <cuda.h>

#include <deque>
#include <functional>

// Work stays in its stream until something waits for it, or has polled for it twice. So whatever is
// freed or reused before its work is known to be done, is so before that work runs.
struct CUstream_st {
  // It returns CUDA_ERROR_NOT_READY while it is blocked.
  std::deque<std::function<CUresult()>> pending;
  uint64_t queued = 0;  // Ever.
  bool is_capturing = false;
};

namespace standin {

int Setting(const char* name, int fallback);
int MemoryMib();

// Runs `body` with the card to itself, if the thread has a current context and no work has failed.
CUresult InContext(const std::function<CUresult()>& body);

// The rest are for use inside InContext.
CUresult Enqueue(CUstream stream, std::function<CUresult()> work);
// Where a real driver would wait for ever, these end the process.
CUresult Synchronise(CUstream stream, const char* call);
CUresult SynchroniseAll(const char* call);

CUresult Answer(auto* target, auto value) {
  *target = value;
  return CUDA_SUCCESS;
}

}  // namespace standin
