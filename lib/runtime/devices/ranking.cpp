#include "runtime/devices/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <sstream>
#include <tuple>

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

}  // namespace kiln::impl
