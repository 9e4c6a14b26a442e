// The stand-in driver's context, streams and events.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <utility>

#include "shims/standin/card.hpp"

struct CUevent_st {
  CUstream stream = nullptr;
  uint64_t after = 0;  // So many pieces of the stream's work.
  bool was_polled = false;
};

namespace standin {
namespace {

std::mutex card_mutex;
CUresult sticky_error = CUDA_SUCCESS;
uint64_t calls_in_context = 0;
thread_local int context_depth = 0;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

// The first is the default one. None is ever freed, since events may outlive theirs.
std::list<CUstream_st>& Streams() {
  static auto* const streams = new std::list<CUstream_st>(1);
  return *streams;
}

CUstream Resolved(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY ? &Streams().front() : stream;
}

CUcontext TheContext() { return reinterpret_cast<CUcontext>(&card_mutex); }

// Until the stream has done this many pieces of work in all.
CUresult RunUpTo(CUstream stream, uint64_t count) {
  while (stream->queued - stream->pending.size() < count) {
    const CUresult result = stream->pending.front()();
    if (result == CUDA_ERROR_NOT_READY) return result;
    stream->pending.pop_front();
    if (sticky_error == CUDA_SUCCESS) sticky_error = result;
  }
  return sticky_error;
}

}  // namespace

CUresult InContext(const std::function<CUresult()>& body) {
  if (context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  const std::scoped_lock lock(card_mutex);
  ++calls_in_context;
  return sticky_error != CUDA_SUCCESS ? sticky_error : body();
}

CUresult Enqueue(CUstream stream, std::function<CUresult()> work) {
  stream = Resolved(stream);
  if (stream->is_capturing) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  stream->pending.push_back(std::move(work));
  ++stream->queued;
  return CUDA_SUCCESS;
}

CUresult Synchronise(CUstream stream, const char* call) {
  const CUresult result = RunUpTo(Resolved(stream), Resolved(stream)->queued);
  if (result != CUDA_ERROR_NOT_READY) return result;
  std::fprintf(stderr, "stand-in: %s waits for a stream that is blocked\n", call);
  std::abort();
}

CUresult SynchroniseAll(const char* call) {
  for (CUstream_st& stream : Streams()) Synchronise(&stream, call);
  return sticky_error;
}

}  // namespace standin

using namespace standin;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return Answer(context, TheContext());
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext) { return Answer(&context_depth, context_depth + 1); }
CUresult cuCtxPopCurrent(CUcontext*) { return Answer(&context_depth, context_depth - 1); }
// No real driver has this. It counts all calls but those that only enter and leave the context.
extern "C" CUresult cuStandinCalls(uint64_t* count) {
  const std::scoped_lock lock(card_mutex);
  return Answer(count, calls_in_context);
}
CUresult cuCtxGetDevice(CUdevice* device) {
  return InContext([&] { return Answer(device, 0); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return InContext([&] { return Answer(stream, &Streams().emplace_back()); });
}

// As on a real card, it does not wait, and the stream's work still runs.
CUresult cuStreamDestroy(CUstream stream) {
  return InContext([&] {
    RunUpTo(stream, stream->queued);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  const std::scoped_lock lock(card_mutex);
  if (Resolved(stream) != stream && context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  const auto is_it = [&](const CUstream_st& known) { return &known == Resolved(stream); };
  if (std::ranges::none_of(Streams(), is_it)) return CUDA_ERROR_INVALID_HANDLE;
  return Answer(context, TheContext());
}

CUresult cuStreamSynchronize(CUstream stream) {
  return InContext([&] { return Synchronise(stream, "cuStreamSynchronize"); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return InContext([&] { return Answer(&stream->is_capturing, true); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph*) {
  return InContext([&] { return Answer(&stream->is_capturing, false); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return InContext([&] {
    return Answer(status, Resolved(stream)->is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                         : CU_STREAM_CAPTURE_STATUS_NONE);
  });
}

// With it, a test holds its stream up until the word, in pinned memory, reaches the value.
CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the card's addresses are the host's.
  const auto* const word = reinterpret_cast<const volatile uint32_t*>(address);
  return InContext([&] {
    return Enqueue(stream, [=] { return *word >= value ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return InContext([&] {
    return Enqueue(stream, [point = *event] { return RunUpTo(point.stream, point.after); });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return InContext([&] { return Answer(event, new CUevent_st); });
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return InContext([&] {
    return Answer(event, CUevent_st{.stream = Resolved(stream), .after = Resolved(stream)->queued});
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return InContext([&] {
    const CUresult result = RunUpTo(event->stream, event->after);
    return result == CUDA_ERROR_NOT_READY ? Synchronise(event->stream, "cuEventSynchronize")
                                          : result;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  return InContext([&] {
    if (capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
        std::ranges::any_of(Streams(), &CUstream_st::is_capturing)) {
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    if (!std::exchange(event->was_polled, true)) return CUDA_ERROR_NOT_READY;
    return RunUpTo(event->stream, event->after);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-named-parameter)
