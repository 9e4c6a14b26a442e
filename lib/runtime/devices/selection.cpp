#include "runtime/devices/selection.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>
#include <sstream>
#include <tuple>

#include "core/error.hpp"
#include "core/text.hpp"
#include "runtime/devices/drivers.hpp"
#include "runtime/devices/vendors.hpp"
#include "runtime/programs/cache.hpp"

namespace kiln::impl {
namespace {

// A provider of greater merit is a better default.
auto Merit(const Provider& provider) {
  return std::tuple(
      FastestDriver(provider).id == provider.id, provider.type == KILN_TYPE_GPU,
      provider.type == KILN_TYPE_CPU, !provider.is_host(), !provider.shares_host_memory,
      uint64_t{provider.compute_units} * VendorOf(provider).items_per_unit * provider.clock_mhz);
}

using ProviderList = std::vector<const Provider*>;

ProviderList ProvidersWhere(const auto& is_wanted) {
  ProviderList found;
  for (const Provider& provider : Discover().providers) {
    if (is_wanted(provider)) found.push_back(&provider);
  }
  return found;
}

// Lists each device once, under its fastest driver, with the best device first.
ProviderList DevicesWhere(const auto& is_wanted) {
  ProviderList devices = ProvidersWhere([&](const Provider& provider) {
    return !provider.is_host() && is_wanted(provider) && &FastestDriver(provider) == &provider;
  });
  std::ranges::stable_partition(devices, [](const Provider* p) { return p == &DefaultProvider(); });
  return devices;
}

// The other providers that are wanted become the reserves. The host has the last id, so it is last.
ProviderSelection WithReserves(const ProviderList& chosen, const auto& is_wanted) {
  return {.chosen = chosen, .reserves = ProvidersWhere([&](const Provider& provider) {
                              return is_wanted(provider) &&
                                     std::ranges::count(chosen, &provider) == 0;
                            })};
}

bool IsAnyProvider(const Provider& /*provider*/) { return true; }
bool IsGpu(const Provider& provider) { return provider.type == KILN_TYPE_GPU; }
bool IsCpu(const Provider& provider) { return provider.type == KILN_TYPE_CPU; }

const Provider& FastestCpu() { return FastestDriver(*ProvidersWhere(IsCpu).front()); }

[[noreturn]] void FailForLackOfGpus() {
  std::string causes;
  for (const auto& absent : Discover().unavailable) {
    causes +=
        "\n  " + Printable(fmt::format("{}: {}; {}", absent.name, absent.reason, absent.remedy));
  }
  Fail(KILN_ERROR_UNKNOWN_PROVIDER, "no GPU can be used:{}", causes);
}

const Provider& ProviderNamed(std::string_view name) {
  const Provider& host = Discover().providers.back();
  if (name == "host") return host;
  if (name == "cpu") return FastestCpu();
  uint32_t id = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), id);
  if (error != std::errc() || end != name.data() + name.size()) {
    Fail(KILN_ERROR_UNKNOWN_PROVIDER,
         "the provider is {}; give ids from 0 to {} (see kiln-info --list), all, gpu, cpu or host",
         Quote(name), host.id);
  }
  return FindProvider(id);
}

ProviderList ProvidersListed(std::string_view names) {
  ProviderList listed;
  for (size_t begin = 0; begin <= names.size();) {
    const size_t end = std::min(names.find(',', begin), names.size());
    const Provider& provider = ProviderNamed(Trim(names.substr(begin, end - begin)));
    if (std::ranges::count(listed, &provider) != 0) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "provider {} is named twice in {}", provider.id,
           Quote(names));
    }
    listed.push_back(&provider);
    begin = end + 1;
  }
  return listed;
}

}  // namespace

std::vector<const Provider*> DriversOf(const Provider& provider) {
  std::vector<const Provider*> drivers;
  for (const Provider& other : Discover().providers) {
    const bool is_another_driver = other.opencl_device != nullptr &&
                                   provider.opencl_device != nullptr &&
                                   other.platform_index != provider.platform_index;
    if (other.id == provider.id || (is_another_driver && IsSameDevice(provider, other))) {
      drivers.push_back(&other);
    }
  }
  return drivers;
}

const Provider& FastestDriver(const Provider& provider) {
  const std::vector<const Provider*> drivers = DriversOf(provider);
  if (drivers.size() == 1) return *drivers.front();
  const bool all_measured =
      std::ranges::all_of(drivers, [](const Provider* p) { return RecordedSpeed(*p).has_value(); });
  return **std::ranges::max_element(drivers, {}, [&](const Provider* p) {
    return std::pair(all_measured ? RecordedSpeed(*p).value_or(0) : 0, ExpectedRank(*p));
  });
}

bool CanRecordSpeeds() {
  const Path directory = DefaultCacheDirectory();
  return !directory.empty() && IsWritableDirectory(directory);
}

std::optional<double> RecordedSpeed(const Provider& provider) {
  const Logger log(nullptr, nullptr);
  const auto text = Cache(DefaultCacheDirectory(), provider, log).Load("speed", {kiln_version()});
  std::istringstream fields(text.value_or(""));
  int64_t speed = 0;
  std::time_t expiry = 0;
  fields >> speed >> expiry;
  if (std::time(nullptr) >= expiry) return std::nullopt;
  return static_cast<double>(speed);
}

void RecordSpeed(const Provider& provider, double speed, std::chrono::days lifetime) {
  const std::time_t expiry = std::time(nullptr) + std::chrono::seconds(lifetime).count();
  const Logger log(nullptr, nullptr);
  Cache(DefaultCacheDirectory(), provider, log)
      .Store("speed", {kiln_version()}, fmt::format(" {} {}\n", std::llround(speed), expiry));
}

const Provider& DefaultProvider() {
  return *std::ranges::max_element(Discover().providers, {}, Merit);
}

ProviderSelection SelectProviders(std::string_view names) {
  if (names.empty()) return WithReserves({&DefaultProvider()}, IsAnyProvider);
  const std::string_view name = Trim(names);
  if (name == "cpu") return WithReserves({&FastestCpu()}, IsCpu);
  if (name == "gpu") {
    const ProviderList gpus = DevicesWhere(IsGpu);
    if (gpus.empty()) FailForLackOfGpus();
    return WithReserves(gpus, IsGpu);
  }
  if (name == "all") {
    // Beside a device, the host would only take cores from it, or from feeding it.
    const ProviderList devices = DevicesWhere(IsAnyProvider);
    return WithReserves(devices.empty() ? ProviderList{&DefaultProvider()} : devices,
                        IsAnyProvider);
  }
  return {.chosen = ProvidersListed(names)};
}

}  // namespace kiln::impl
