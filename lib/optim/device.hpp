#pragma once

#include "optim/engine.hpp"

namespace kiln::impl::optim {

// Its launches sign receipts, so a fault shows at the next wait.
std::unique_ptr<Engine> MakeDeviceEngine(Context& context);

}  // namespace kiln::impl::optim
