#pragma once

#include "runtime/devices/provider.hpp"

namespace kiln::impl {

// Adds what no API reports: drivers that do not load, cards without a driver, and the remedies.
void ExplainAbsences(Inventory& inventory);

}  // namespace kiln::impl
