#pragma once

#include "scan/engine.hpp"

namespace kiln::impl::scan {

// The engine steps each rule's automaton one symbol at a time, with none of the devices' tables.
std::unique_ptr<Engine> MakeHostEngine(const Rules& rules);

}  // namespace kiln::impl::scan
