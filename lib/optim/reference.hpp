#pragma once

#include "optim/engine.hpp"

namespace kiln::impl::optim {

// Every device gives the bits that this gives.
std::unique_ptr<Engine> MakeHostEngine(const Threads& threads = {});

}  // namespace kiln::impl::optim
