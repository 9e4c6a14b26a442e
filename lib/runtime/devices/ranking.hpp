// Which provider to prefer.
#pragma once

#include <chrono>
#include <optional>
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

}  // namespace kiln::impl
