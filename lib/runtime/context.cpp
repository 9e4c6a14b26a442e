#include "runtime/context.hpp"

#include <algorithm>

#include "core/os/system.hpp"
#include "core/text.hpp"
#include "runtime/backend.hpp"
#include "runtime/cuda/cuda.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/devices/vendors.hpp"
#include "runtime/opencl/opencl.hpp"

namespace kiln::impl {
namespace {

Api ChooseApi(const Provider& provider, const Variant& variant) {
  const bool is_asked_for = variant.shape == kCudaOnly && provider.cuda_device;
  return is_asked_for || provider.is_cuda_only() ? Api::kCuda : Api::kOpenCl;
}

}  // namespace

Context::Context(const Provider& provider, const kiln_context_options& options,
                 std::optional<ClientQueue> client_queue)
    : provider_(provider),
      log_(options.log, options.log_user_data),
      cache_(options.cache_dir != nullptr ? ToPath(options.cache_dir) : DefaultCacheDirectory(),
             provider_, log_),
      clients_control_(ControlOf(options.control)),
      variant_(Variant::Parse(options.variant != nullptr ? options.variant
                                                         : Environment("KILN_VARIANT"))),
      memory_limit_(options.memory_limit),
      client_queue_(std::move(client_queue)),
      api_(client_queue_ ? client_queue_->api : ChooseApi(provider_, variant_)),
      queue_(*this, [this] { return ConnectQueue(); }) {
  PatienceOr(0);  // A mistyped setting shows now, and not in the middle of some long wait.
  if (client_queue_) queue_.Share();
}

Context::Context(Probe probe)
    : provider_(probe.other.provider_),
      log_(probe.other.log_),
      cache_(probe.other.cache_),
      variant_(probe.other.variant_),
      memory_limit_(probe.other.memory_limit_),
      api_(probe.other.api_),
      is_probe_(true),
      queue_(*this, probe.other.queue_) {}

uint64_t Context::largest_buffer() const {
  if (api_ == Api::kCuda) return provider_.memory;
  const Vendor& vendor = VendorOf(provider_);
  return vendor.fails_beyond_max_buffer ? std::min(provider_.max_allocation, vendor.max_buffer)
                                        : provider_.max_allocation;
}

void Context::RequireFitsInBuffer(uint64_t size) const {
  if (size != 0 && size <= largest_buffer()) return;
  Fail(size == 0 ? KILN_ERROR_INVALID_ARGUMENT : KILN_ERROR_OUT_OF_MEMORY,
       "size is {}; {} allows 1 to {} bytes", size, title(), largest_buffer());
}

bool Context::queues_on_host() const {
  return provider_.is_host() ||
         (AreCompilersGone() && !queue_.is_connected() && !client_queue_ && !is_probe_);
}

void Context::RequireApi(Api api) const {
  if (api == Api::kOpenCl && provider_.opencl_device == nullptr) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is not an OpenCL device", title());
  }
  if (api == Api::kCuda && !provider_.cuda_device) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is not a CUDA device", title());
  }
  if (api != api_) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "this context reaches {} through {}", title(),
         api_ == Api::kCuda ? "CUDA; see kiln_context_create_on_queue"
                            : "OpenCL; see kiln_context_create_on_stream");
  }
  if (queues_on_host()) {
    Fail(KILN_ERROR_DEVICE, "the process is exiting, so {} works on the host", title());
  }
}

void* Context::LendQueue(Api api) {
  RequireApi(api);
  void* handle = nullptr;
  queue_.WithLock([&] {
    queue_.Share();
    handle = queue_.backend().handle();
  });
  return handle;
}

bool Context::is_usable() const {
  return provider_.is_host() ? !forks_.has_forked_in_mid_call() : !WereDriversLeftInParent();
}

void Context::RequireUsable() const {
  if (is_usable()) return;
  if (provider_.is_host()) {
    Fail(KILN_ERROR_DEVICE,
         "this context is from before a fork that interrupted a call; create a new one");
  }
  Fail(KILN_ERROR_DEVICE,
       "{} does not work after fork, since its driver was loaded before; use the host provider, "
       "or fork before the first call to Kiln or OpenCL",
       title());
}

std::unique_ptr<Backend> Context::Connect(Api api) const {
  return api == Api::kCuda ? ConnectCuda(provider_, CudaMemoryUse::kLasting)
                           : ConnectOpenCl(provider_, cache_, log_);
}

std::unique_ptr<Backend> Context::ConnectQueue() const {
  if (client_queue_) return client_queue_->connect(*this);
  return api_ == Api::kCuda ? ConnectCuda(provider_, CudaMemoryUse::kChanging)
                            : ConnectOpenCl(provider_, cache_, log_);
}

}  // namespace kiln::impl
