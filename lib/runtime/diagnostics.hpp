#pragma once

#include "runtime/provider.hpp"

namespace kiln {

// Adds what no API reports: drivers that do not load, cards without a driver, and the remedies.
void ExplainAbsences(Inventory& inventory);

}  // namespace kiln
