#pragma once

#include "optim/engine.hpp"

namespace kiln::impl::optim {

// Every device must give the same bits as this engine.
std::unique_ptr<Engine> MakeHostEngine(const Threads& threads = {});

}  // namespace kiln::impl::optim
