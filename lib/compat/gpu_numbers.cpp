#include "compat/gpu_numbers.hpp"

#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"
#include "kiln/scan.hpp"

namespace kiln::impl::compat {
namespace {

// The variable holds a regex. Kiln's scanner has nearly the syntax of Rust's.
std::function<bool(std::string_view)> Blacklist(
    const char* variable, const std::function<void(const std::string&)>& complain) {
  const std::string regex = Environment(variable);
  try {
    if (!regex.empty()) {
      const scan::Session session(Context::OnHost(), scan::Rules(std::vector{regex}));
      return [session](std::string_view name) { return !session.Scan({name}).empty(); };
    }
  } catch (const Failure& failure) {
    complain(fmt::format("ignoring {}: {}", variable, failure.what()));
  }
  return [](std::string_view /*name*/) { return false; };
}

}  // namespace

GpuNumbers::GpuNumbers(const std::function<void(const std::string&)>& complain) {
  const auto bars_platform = Blacklist("POST_OCL_PLATFORMS_BLACKLIST", complain);
  const auto bars_device = Blacklist("POST_OCL_DEVICES_BLACKLIST", complain);
  const auto counts = [&](const auto& gpu) {
    return !bars_platform(gpu.platform) && !bars_device(gpu.name);
  };
  const std::vector<kiln_unavailable_info> left_out = UnavailableProviders();
  uint32_t next = 0;
  for (const kiln_provider_info& provider : Providers()) {
    for (const kiln_unavailable_info& entry : left_out) {
      if (entry.is_gpu == 0 || entry.gpus_before != provider.id || !counts(entry)) continue;
      gaps_.emplace_back(next, entry);
      ++next;
    }
    if (provider.type != KILN_TYPE_GPU || !counts(provider)) continue;
    usable_.push_back({.number = next, .provider = provider});
    ++next;
  }
}

uint32_t GpuNumbers::ProviderOf(uint32_t number) const {
  for (const NumberedGpu& gpu : usable_) {
    if (gpu.number == number) return gpu.provider.id;
  }
  for (const auto& [gap, entry] : gaps_) {
    if (gap != number) continue;
    Fail(KILN_ERROR_UNKNOWN_PROVIDER, "GPU {} ({}) cannot be used: {}; {}", number,
         Printable(entry.name), Printable(entry.reason), entry.remedy);
  }
  Fail(KILN_ERROR_UNKNOWN_PROVIDER, "there is no GPU {}, and kiln-info says why; the CPU is {}",
       number, kCpuNumber);
}

}  // namespace kiln::impl::compat
