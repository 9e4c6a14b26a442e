// Which provider to prefer, and the names by which users choose providers.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/devices/provider.hpp"

namespace kiln::impl {

// The provider, and the same device under each other driver, in order of id.
std::vector<const Provider*> DriversOf(const Provider& provider);

// The fastest of DriversOf(provider) if all have a recorded speed, and otherwise the likeliest.
const Provider& FastestDriver(const Provider& provider);

// Speeds are kept in the user's default cache. Only those of one device's drivers are compared.
bool CanRecordSpeeds();
std::optional<double> RecordedSpeed(const Provider& provider);
void RecordSpeed(const Provider& provider, double speed, std::chrono::days lifetime);

// The best GPU, else an OpenCL CPU, else the host.
const Provider& DefaultProvider();

struct ProviderSelection {
  // The chosen providers share a job of several devices. Other calls take the first, and then the
  // next.
  std::vector<const Provider*> chosen;
  // The reserves take over in this order, when all of the chosen have failed.
  std::vector<const Provider*> reserves{};
};

// kiln_provider_select documents the names.
ProviderSelection SelectProviders(std::string_view names);

}  // namespace kiln::impl
