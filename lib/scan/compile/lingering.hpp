// A match of (?s)a.*b may stay open across many pieces of a stream, and following it through each
// would take a pass for every such rule. These let the shared filter tell when nothing has
// happened.
#pragma once

#include "scan/compile/automaton.hpp"

namespace kiln::impl::scan {

// Occurs if some match begins and gets as far as a loop. All others are short-lived.
Automaton EnteringALoop(Automaton automaton);

// Occurs if a match that is parked (see nfa.hpp) could go on as far as the end, or as another loop.
Automaton LeavingTheParking(Automaton automaton);

}  // namespace kiln::impl::scan
