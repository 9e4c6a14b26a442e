#include "runtime/context.hpp"

#include <algorithm>

#include "core/abi.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"
#include "runtime/cuda/cuda.hpp"
#include "runtime/driver_life.hpp"
#include "runtime/opencl/opencl.hpp"
#include "runtime/vendors.hpp"

namespace kiln {

Context::Context(uint32_t provider_id, const kiln_context_options& options,
                 std::shared_ptr<_cl_command_queue> client_queue)
    : provider_(FindProvider(provider_id)),
      log_(options.log, options.log_user_data),
      cache_(options.cache_dir != nullptr ? ToPath(options.cache_dir) : DefaultCacheDirectory(),
             provider_, log_),
      variant_(Variant::Parse(options.variant != nullptr ? options.variant
                                                         : Environment("KILN_VARIANT"))),
      memory_limit_(options.memory_limit),
      client_queue_(std::move(client_queue)),
      queue_(*this) {
  if (client_queue_) queue_.Share();
}

Context::Context(Probe probe)
    : provider_(probe.other.provider_),
      log_(probe.other.log_),
      cache_(probe.other.cache_),
      variant_(probe.other.variant_),
      memory_limit_(probe.other.memory_limit_),
      probed_(&probe.other.queue().backend()),
      queue_(*this) {}

uint64_t Context::largest_buffer() const {
  const Vendor& vendor = VendorOf(provider_);
  return vendor.fails_beyond_max_buffer ? std::min(provider_.max_allocation, vendor.max_buffer)
                                        : provider_.max_allocation;
}

bool Context::queues_on_host() const {
  return provider_.is_host() ||
         (AreCompilersGone() && !queue_.is_connected() && !client_queue_ && probed_ == nullptr);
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

std::string Context::title() const {
  return fmt::format("provider {} ({})", provider_.id, Printable(provider_.name));
}

std::unique_ptr<Backend> Context::Connect(Api api) const {
  return api == Api::kCuda ? ConnectCuda(provider_) : ConnectOpenCl(provider_, cache_, log_);
}

std::unique_ptr<Backend> Context::ConnectQueue() const {
  if (probed_ != nullptr) return ConnectOpenClBeside(*probed_);
  return provider_.is_cuda_only() ? ConnectCuda(provider_)
                                  : ConnectOpenCl(provider_, cache_, log_, client_queue_.get());
}

Context& ContextOf(const kiln_context* handle) { return *Required(handle, "context").shared; }

}  // namespace kiln
