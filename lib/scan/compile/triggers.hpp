#pragma once

#include "scan/compile/window.hpp"

namespace kiln::scan {

// Positions such that every match with a byte in it passes one, and whose windows together are as
// rare as can be. The filter looks for those windows, wherever in the pattern they lie.
std::vector<uint32_t> ChooseTriggers(const Automaton& automaton, std::span<const Window> windows);

}  // namespace kiln::scan
