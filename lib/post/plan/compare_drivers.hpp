#pragma once

#include "core/control.hpp"
#include "runtime/devices/provider.hpp"

namespace kiln::impl::post {

// Times labels on each driver of the provider's device, and records the speeds for FastestDriver.
// It does nothing if there is one driver, or the speeds are on record.
void CompareDrivers(const Provider& provider, kiln_context_options options, const Control& control);

}  // namespace kiln::impl::post
