#include "scan/compile/tables.hpp"

#include <cstring>
#include <map>

#include "cl/scan/shared.h"

namespace kiln::impl::scan {
namespace {

constexpr size_t kFieldCount = sizeof(NfaWord) / sizeof(uint64_t);

uint64_t Bit(uint32_t position) { return uint64_t{1} << (position % 64); }
uint64_t Range(uint64_t begin, uint64_t end) { return begin | end << 32; }

// Maps each list of targets to the positions of one word that jump there.
using Jumps = std::map<std::vector<uint32_t>, uint64_t>;

void AppendJumps(std::span<const Jumps> by_word, std::span<NfaWord> words,
                 std::vector<uint64_t>& out) {
  size_t next_jump = out.size();
  for (const Jumps& jumps : by_word) out.resize(out.size() + (2 * jumps.size()));
  for (size_t word = 0; word < by_word.size(); ++word) {
    words[word].jumps_begin = static_cast<uint32_t>(next_jump);
    words[word].jumps_end = static_cast<uint32_t>(next_jump + (2 * by_word[word].size()));
    for (const auto& [targets, sources] : by_word[word]) {
      const size_t begin = out.size();
      for (const uint32_t target : targets) {
        if (out.size() == begin || out[out.size() - 2] != target / 64)
          out.insert(out.end(), {target / 64, 0});
        out.back() |= Bit(target);
      }
      words[word].jumps |= sources;
      out[next_jump] = sources;
      out[next_jump + 1] = Range(begin, out.size());
      next_jump += 2;
    }
  }
}

}  // namespace

std::vector<uint64_t> NfaWords(const Automaton& automaton, const SymbolClasses& classes) {
  const size_t words = SetWords(automaton);
  std::vector<uint64_t> out((kFieldCount + classes.size()) * words);
  std::vector<NfaWord> described(words);
  std::vector<Jumps> jumps(words);
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    NfaWord& word = described[p / 64];
    if (automaton.positions[p].first) word.first |= Bit(p);
    if (automaton.positions[p].last) word.last |= Bit(p);
    std::vector<uint32_t> elsewhere;
    for (const uint32_t next : automaton.follow[p]) {
      if (next == p) {
        word.loops |= Bit(p);
      } else if (next == p + 1) {
        word.shifts |= Bit(p);
      } else {
        elsewhere.push_back(next);
      }
    }
    if (!elsewhere.empty()) jumps[p / 64][elsewhere] |= Bit(p);
    for (const size_t c : classes.Of(automaton.positions[p])) {
      out[((kFieldCount + c) * words) + (p / 64)] |= Bit(p);
    }
  }
  AppendJumps(jumps, described, out);
  if (words != 0) std::memcpy(out.data(), described.data(), words * sizeof(NfaWord));
  return out;
}

std::vector<uint64_t> ParkingPositions(const RuleHeader& header,
                                       std::span<const uint64_t> nfa_words) {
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

}  // namespace kiln::impl::scan
