#include "scan/reference.hpp"

#include "scan/text.hpp"

namespace kiln::impl::scan {
namespace {

bool Occurs(const Automaton& automaton, const Text& text) {
  std::vector<uint32_t> first;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    if (automaton.positions[p].first) first.push_back(p);
  }
  std::vector<uint32_t> live;  // The positions that took the latest symbol.
  const auto take = [&](uint32_t symbol) {
    live = automaton.follow.After(live);
    live.insert(live.end(), first.begin(), first.end());
    std::erase_if(live, [&](uint32_t p) { return !automaton.symbols(p).Has(symbol); });
    return std::ranges::any_of(live, [&](uint32_t p) { return automaton.positions[p].last; });
  };
  if (take(kEdge)) return true;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (take(text.SymbolAt(at))) return true;
  }
  return false;
}

}  // namespace

std::vector<Pair> ScanByReference(const Source& source, std::string_view haystack,
                                  std::span<const uint32_t> bounds) {
  const std::vector<Automaton> automata = Automata(source).each;
  std::vector<Pair> pairs;
  for (uint32_t region = 0; region + 1 < bounds.size(); ++region) {
    const Text text{.bytes = RegionOf(haystack, bounds, region), .encoding = source.encoding};
    for (uint32_t rule = 0; rule < automata.size(); ++rule) {
      if (Occurs(automata[rule], text)) pairs.push_back({.region = region, .rule = rule});
    }
  }
  return pairs;
}

}  // namespace kiln::impl::scan
