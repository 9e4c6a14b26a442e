#pragma once

#include "scan/compile/automaton.hpp"

namespace kiln::scan {

// The bytes that a match may have at each of eight consecutive places. Beyond the match, any.
using Window = std::array<Symbols, 8>;

Window operator|(Window a, const Window& b);

// For each position, the window that starts with it.
std::vector<Window> WindowsOf(const Automaton& automaton);

// An estimate of how often the window matches in source code and prose. It steers speed alone.
float Likelihood(const Window& window);

}  // namespace kiln::scan
