#include "scan/compile/lingering.hpp"

#include <cstring>

namespace kiln::scan {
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

std::vector<uint64_t> ParkingPositions(const RuleHeader& header,
                                       std::span<const uint64_t> nfa_words) {
  constexpr size_t kFieldCount = sizeof(NfaWord) / sizeof(uint64_t);
  const std::span nfa = nfa_words.subspan(header.nfa);
  std::vector<uint64_t> parking(header.words);
  for (size_t w = 0; w < header.words; ++w) {
    NfaWord word{};
    std::memcpy(&word, &nfa[kFieldCount * w], sizeof word);
    parking[w] = word.loops;
    for (size_t c = 0; c + 1 < header.classes; ++c) {
      parking[w] &= nfa[((kFieldCount + c) * header.words) + w];
    }
  }
  return parking;
}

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

}  // namespace kiln::scan
