#include "runtime/context.hpp"

#include <algorithm>

#include "core/error.hpp"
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
      queue_(*this) {}

Context::Context(Beside beside)
    : provider_(beside.other.provider_),
      log_(beside.other.log_),
      cache_(beside.other.cache_),
      variant_(beside.other.variant_),
      memory_limit_(beside.other.memory_limit_),
      beside_(&beside.other.queue().backend()),
      queue_(*this) {}

uint64_t Context::largest_buffer() const {
  const Vendor& vendor = VendorOf(provider_);
  return vendor.fails_beyond_max_buffer ? std::min(provider_.max_allocation, vendor.max_buffer)
                                        : provider_.max_allocation;
}

bool Context::queues_on_host() const {
  return provider_.is_host() ||
         (AreCompilersGone() && !queue_.is_connected() && !client_queue_ && beside_ == nullptr);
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

Target Context::target() const {
  if (queues_on_host()) return Target::kHost;
  if (provider_.is_cuda_only()) {
    Fail(KILN_ERROR_UNKNOWN_PROVIDER, "only CUDA reaches {}, which serves labels alone; {}",
         title(), VendorOf(provider_).remedy);
  }
  const bool gpu =
      variant_.shape == "gpu" || (variant_.shape != "cpu" && provider_.type != KILN_TYPE_CPU);
  return gpu ? Target::kGpu : Target::kCpu;
}

std::string Context::title() const {
  return fmt::format("provider {} ({})", provider_.id, Printable(provider_.name));
}

std::unique_ptr<Backend> Context::Connect(Api api) const {
  return api == Api::kCuda ? ConnectCuda(provider_) : ConnectOpenCl(provider_, cache_, log_);
}

std::unique_ptr<Backend> Context::ConnectQueue() const {
  if (beside_ != nullptr) return ConnectOpenClBeside(*beside_);
  return provider_.is_cuda_only() ? ConnectCuda(provider_)
                                  : ConnectOpenCl(provider_, cache_, log_, client_queue_.get());
}

}  // namespace kiln
