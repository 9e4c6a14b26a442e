#pragma once

#include "core/control.hpp"
#include "kiln/kiln.h"

namespace kiln::post {

// Times labels on each driver of every device that has several, and records the speeds for
// FastestDriver. A device that has been timed before is left alone.
void CompareDrivers(kiln_context_options options, const Control& control);

}  // namespace kiln::post
