#pragma once

#include "scan/engine.hpp"

namespace kiln::impl::scan {

// Every launch also scans planted regions. A wrong answer there is a KILN_ERROR_DEVICE.
std::unique_ptr<Engine> MakeDeviceEngine(Context& context,
                                         const std::shared_ptr<const Rules>& rules);

}  // namespace kiln::impl::scan
