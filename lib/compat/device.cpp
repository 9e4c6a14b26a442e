#include "compat/device.hpp"

#include <algorithm>
#include <string>

namespace kiln::compat {

Device::Device(uint32_t provider, const kiln_context_options& options)
    : options_(options), preferred_(MakeContext(provider, options)) {}

Device::Device(Cpu cpu, const kiln_context_options& options) : options_(options) {
  const std::vector<kiln_provider_info> providers = Providers();
  const uint32_t host = providers.back().id;
  uint32_t fastest = host;
  if (cpu.may_use_opencl) {
    const auto first =
        std::ranges::find(providers, uint32_t{KILN_TYPE_CPU}, &kiln_provider_info::type);
    Check(kiln_provider_fastest_driver(first->id, &fastest));
  }
  preferred_ = MakeContext(fastest, options);
  if (fastest != host) fallback_ = MakeContext(host, options);
}

bool Device::FallsBackAfter(kiln_status status) {
  // A driver's cache folder gives KILN_ERROR_IO.
  const bool may_be_the_driver = status == KILN_ERROR_DEVICE || status == KILN_ERROR_BUILD ||
                                 status == KILN_ERROR_DRIVER_CRASH ||
                                 status == KILN_ERROR_OUT_OF_MEMORY || status == KILN_ERROR_IO;
  if (!fallback_ || !may_be_the_driver) return false;
  has_fallen_back_ = true;
  if (options_.log != nullptr) {
    const std::string message = std::string(kiln_last_error()) + "; going on with the slower host";
    options_.log(options_.log_user_data, KILN_LOG_WARNING, message.c_str());
  }
  return true;
}

}  // namespace kiln::compat
