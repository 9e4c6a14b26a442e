// CUDA's driver API, which is looked up at run time, and owners for its contexts and handles.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <type_traits>

#include <cuda.h>

#include "runtime/backend.hpp"

namespace kiln::impl {

// cuda.h renames some of these by macro (cuMemAlloc_v2), here and at each call alike.
// CUDA 12 does not rename cuDeviceGetUuid, whose first version gives all MIG slices one UUID.
// clang-format off
#define KILN_CUDA_FUNCTIONS(F) \
  F(cuInit) F(cuDriverGetVersion) F(cuGetErrorName) \
  F(cuDeviceGetCount) F(cuDeviceGet) F(cuDeviceGetName) F(cuDeviceGetAttribute) \
  F(cuDeviceGetUuid_v2) F(cuDeviceTotalMem) \
  F(cuDevicePrimaryCtxRetain) F(cuDevicePrimaryCtxRelease) \
  F(cuCtxPushCurrent) F(cuCtxPopCurrent) F(cuStreamCreate) F(cuStreamDestroy) \
  F(cuStreamSynchronize) F(cuModuleLoadData) F(cuModuleUnload) F(cuModuleGetFunction) \
  F(cuMemAlloc) F(cuMemFree) F(cuMemAllocHost) F(cuMemFreeHost) F(cuMemsetD8Async) \
  F(cuMemcpyHtoDAsync) F(cuMemcpyDtoHAsync) F(cuLaunchKernel) \
  F(cuEventCreate) F(cuEventRecord) F(cuEventQuery) F(cuEventDestroy) \
  F(cuCtxGetDevice) F(cuStreamGetCtx) F(cuStreamIsCapturing) F(cuStreamWaitEvent) \
  F(cuMemAllocAsync) F(cuMemFreeAsync) F(cuMemcpyDtoDAsync) F(cuPointerGetAttribute) \
  F(cuPointerGetAttributes) F(cuEventSynchronize) F(cuThreadExchangeStreamCaptureMode)
// clang-format on

struct CudaDriver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define KILN_DECLARE(name) std::add_pointer_t<decltype(::name)> name = nullptr;
  KILN_CUDA_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE

  // Throws unless the result is a success.
  void Check(CUresult result, const char* action) const;
};

// Loaded and initialised once. Throws KILN_ERROR_DEVICE if there is no usable driver.
const CudaDriver& Cuda();

// A CUDA context, which the calling program may be using too. So it is current only during our
// calls, and its flags stay as they are.
class Connection {
 public:
  // The device's primary context, which is also that of CUDA's runtime API.
  explicit Connection(CUdevice device) : device_(device), is_retained_(true) {
    cuda.Check(cuda.cuDevicePrimaryCtxRetain(&context_, device), "open a context");
  }
  // A context of the client's.
  explicit Connection(CUcontext context) : context_(context) {
    Call("find a context's device", cuda.cuCtxGetDevice, &device_);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    if (is_retained_ && !is_abandoned()) cuda.cuDevicePrimaryCtxRelease(device_);
  }

  CUresult Try(auto function, auto... arguments) const noexcept {
    if (const CUresult result = cuda.cuCtxPushCurrent(context_); result != CUDA_SUCCESS) {
      return result;
    }
    // Otherwise even a poll would spoil a graph that the client is capturing on another stream.
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    const CUresult result = function(arguments...);
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    CUcontext popped = nullptr;
    cuda.cuCtxPopCurrent(&popped);
    return result;
  }

  void Call(const char* action, auto function, auto... arguments) const {
    cuda.Check(Try(function, arguments...), action);
  }

  [[nodiscard]] CUdevice device() const { return device_; }

  // Most of CUDA's frees and loads wait for all the work of a context, which connections share. So
  // after a hang, no connection to that card may call them.
  void Abandon() const { stuck_cards_ |= bit(); }
  [[nodiscard]] bool is_abandoned() const { return (stuck_cards_ & bit()) != 0; }
  void RequireNotAbandoned() const {
    if (is_abandoned()) {
      throw Hang("earlier CUDA work on this card did not finish in time; it takes a new process");
    }
  }

  const CudaDriver& cuda = Cuda();

 private:
  [[nodiscard]] uint64_t bit() const { return uint64_t{1} << (device_ % 64); }

  static inline std::atomic<uint64_t> stuck_cards_ = 0;
  CUdevice device_{};
  CUcontext context_ = nullptr;
  bool is_retained_ = false;
};

// One handle of a connection.
template <typename Handle>
class Owned {
 public:
  // Calls create(&handle, arguments...), and in the end destroy(handle).
  Owned(std::shared_ptr<Connection> connection, std::function<CUresult(Handle)> destroy,
        const char* action, auto create, auto... arguments)
      : connection_(std::move(connection)), destroy_(std::move(destroy)) {
    connection_->RequireNotAbandoned();
    connection_->Call(action, create, &handle_, arguments...);
  }
  // A handle of the client's, which is not ours to destroy.
  explicit Owned(Handle handle) : handle_(handle) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (destroy_ && !connection_->is_abandoned()) connection_->Try(std::ref(destroy_), handle_);
  }

  [[nodiscard]] Handle get() const { return handle_; }

 private:
  std::shared_ptr<Connection> connection_;
  std::function<CUresult(Handle)> destroy_;
  Handle handle_{};
};

// A backend on the client's stream, which it neither waits for nor destroys.
std::unique_ptr<Backend> ConnectCudaOn(const std::shared_ptr<Connection>& connection,
                                       CUstream stream);
// The backend must be CUDA's.
const Connection& ConnectionOf(const Backend& backend);

}  // namespace kiln::impl
