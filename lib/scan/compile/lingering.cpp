#include "scan/compile/lingering.hpp"

namespace kiln::impl::scan {
namespace {

// Every loop has an edge that does not lead to a later position.
void EndAtLoops(Automaton& automaton) {
  for (uint32_t from = 0; from < automaton.size(); ++from) {
    for (const uint32_t to : automaton.follow[from]) {
      if (to <= from) automaton.positions[to].last = true;
    }
  }
  KeepShortestMatches(automaton);
}

}  // namespace

Automaton EnteringALoop(Automaton automaton) {
  for (Automaton::Position& position : automaton.positions) position.last = false;
  EndAtLoops(automaton);
  return automaton;
}

Automaton LeavingTheParking(Automaton automaton) {
  for (Automaton::Position& position : automaton.positions) position.first = false;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    const std::span<const uint32_t> follow = automaton.follow[p];
    if (automaton.symbols(p) != kAnyByte || !std::ranges::binary_search(follow, p)) continue;
    for (const uint32_t next : follow) {
      if (next != p) automaton.positions[next].first = true;
    }
  }
  EndAtLoops(automaton);
  return automaton;
}

}  // namespace kiln::impl::scan
