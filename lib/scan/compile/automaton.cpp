#include "scan/compile/automaton.hpp"

#include <map>

#include "scan/compile/glushkov.hpp"
#include "scan/limits.hpp"

namespace kiln::impl::scan {
namespace {

// Whether `mask` differs between two kinds of symbol that are in the set, on one side.
bool TellsApart(AssertionMask mask, const Symbols& set, bool set_is_before) {
  int seen = -1;
  for (uint32_t kind = 0; kind < kKindCount; ++kind) {
    if ((set & kSymbolsOfKind.at(kind)).empty()) continue;
    const int allowed = set_is_before ? (mask >> (4 * kind)) & 0xf : (mask >> kind) & 0x1111;
    if (seen >= 0 && allowed != seen) return true;
    seen = allowed;
  }
  return false;
}

std::vector<bool> PositionsToSplit(const GlushkovGraph& draft) {
  std::vector<bool> split(draft.positions.size());
  split.front() = split.back() = true;
  for (const auto& [from, to, mask] : draft.links) {
    if (mask == kAnywhere) continue;
    if (TellsApart(mask, draft.positions[from], true)) split[from] = true;
    if (TellsApart(mask, draft.positions[to], false)) split[to] = true;
  }
  return split;
}

struct Part {
  Symbols symbols;
  uint32_t kind;  // Any of its symbols' kinds: no assertion beside it tells them apart.
};

std::vector<Graph::Edge> EdgesBetween(const GlushkovGraph& draft, std::span<const Part> parts,
                                      std::span<const uint32_t> first_part) {
  std::vector<Graph::Edge> edges;
  edges.reserve(draft.links.size() + (size_t{2} * kKindCount));
  for (const auto& [from, to, mask] : draft.links) {
    for (uint32_t a = first_part[from]; a < first_part[from + 1]; ++a) {
      for (uint32_t b = first_part[to]; b < first_part[to + 1]; ++b) {
        if (Allows(mask, parts[a].kind, parts[b].kind)) edges.emplace_back(a, b);
      }
    }
    if (edges.size() > kMaxTransitions) RefuseTransitions();
  }
  return edges;
}

// Splits positions by kind of symbol wherever an assertion needs it, so that each link either
// holds or does not. The first and the last four positions are the symbols around the match.
Automaton WithoutAssertions(const GlushkovGraph& draft) {
  const std::vector<bool> split = PositionsToSplit(draft);
  std::vector<Part> parts;
  std::vector<uint32_t> first_part{0};
  parts.reserve(draft.positions.size() + (size_t{2} * kKindCount));
  first_part.reserve(draft.positions.size() + 1);
  for (size_t p = 0; p < draft.positions.size(); ++p) {
    for (uint32_t kind = 0; kind < kKindCount; ++kind) {
      const Symbols some = draft.positions[p] & kSymbolsOfKind.at(kind);
      if (some.empty()) continue;
      parts.push_back({split[p] ? some : draft.positions[p], kind});
      if (!split[p]) break;
    }
    first_part.push_back(static_cast<uint32_t>(parts.size()));
  }

  Automaton automaton{.sets = {},
                      .positions = {},
                      .follow = {parts.size(), EdgesBetween(draft, parts, first_part)}};
  automaton.positions.reserve(parts.size());
  std::map<Symbols, uint32_t> set_ids;
  for (size_t p = 0; p < parts.size(); ++p) {
    const auto [entry, added] = set_ids.try_emplace(parts[p].symbols, set_ids.size());
    if (added) automaton.sets.push_back(entry->first);
    automaton.positions.push_back({entry->second, p < kKindCount, p + kKindCount >= parts.size()});
  }
  return automaton;
}

// A position that may follow any symbol at all can start a match itself, and one that any symbol
// may follow can end it.
void DropNeedlessContext(Automaton& automaton) {
  const Graph precede = automaton.follow.Reversed();
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    const auto before = precede[p];
    const auto after = automaton.follow[p];
    if (before.size() >= kKindCount && before[kKindCount - 1] == kKindCount - 1) {
      automaton.positions[p].first = true;
    }
    if (after.size() >= kKindCount && after.last(kKindCount)[0] == automaton.size() - kKindCount) {
      automaton.positions[p].last = true;
    }
  }
}

// Only a loop has an edge that does not lead to a later position.
void MeasureLeads(Automaton& automaton, Encoding encoding) {
  std::vector<Automaton::Position>& positions = automaton.positions;
  const auto raise = [&](uint32_t p, uint64_t lead) {
    positions[p].lead =
        static_cast<uint32_t>(std::clamp<uint64_t>(lead, positions[p].lead, kUnbounded));
  };
  // In UTF-8 mode, a loop of continuation bytes ends with its character.
  const auto is_short = [&](uint32_t p) {
    return encoding == Encoding::kUtf8 && automaton.symbols(p) == kContinuationBytes;
  };
  for (uint32_t from = 0; from < automaton.size(); ++from) {
    for (const uint32_t to : automaton.follow[from]) {
      const bool goes_back = to < from || (to == from && !is_short(to));
      if (goes_back && !positions[from].last) raise(to, kUnbounded);
    }
  }
  // The positions of the symbol before the match add nothing to its length.
  for (uint32_t from = kKindCount; from < automaton.size(); ++from) {
    if (is_short(from)) raise(from, uint64_t{positions[from].lead} + 2);
    for (const uint32_t to : automaton.follow[from]) {
      if (to > from && !positions[from].last) raise(to, uint64_t{positions[from].lead} + 1);
    }
  }
}

// Marks the positions that `graph` leads to from those that have the flag `is_start`.
std::vector<bool> Reachable(const Automaton& automaton, const Graph& graph,
                            bool Automaton::Position::* is_start) {
  std::vector<uint32_t> starts;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    if (automaton.positions[p].*is_start) starts.push_back(p);
  }
  return graph.Reach(std::move(starts), [](uint32_t /*p*/) { return true; });
}

// Any match holds a shortest one, which never enters a first position or leaves a last one. This
// is what removes a leading .* or the end of x{50,1000}.
void KeepShortestMatches(Automaton& automaton) {
  std::vector<Graph::Edge> edges;
  edges.reserve(automaton.follow.edge_count());
  for (uint32_t from = 0; from < automaton.size(); ++from) {
    if (automaton.positions[from].last) continue;
    for (const uint32_t to : automaton.follow[from]) {
      if (!automaton.positions[to].first) edges.emplace_back(from, to);
    }
  }
  automaton.follow = {automaton.size(), edges};

  const auto from_start = Reachable(automaton, automaton.follow, &Automaton::Position::first);
  const auto to_end = Reachable(automaton, automaton.follow.Reversed(), &Automaton::Position::last);
  const auto useful = [&](uint32_t p) { return from_start[p] && to_end[p]; };
  std::vector<Automaton::Position> kept;
  kept.reserve(automaton.size());
  std::vector<uint32_t> renamed(automaton.size());
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    renamed[p] = static_cast<uint32_t>(kept.size());
    if (useful(p)) kept.push_back(automaton.positions[p]);
  }
  std::erase_if(edges, [&](Graph::Edge e) { return !useful(e.first) || !useful(e.second); });
  for (Graph::Edge& edge : edges) edge = {renamed[edge.first], renamed[edge.second]};
  automaton.positions = std::move(kept);
  automaton.follow = {automaton.size(), edges};
}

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

Automaton BuildAutomaton(const Node& pattern, Encoding encoding) {
  GlushkovGraph draft = BuildGlushkovGraph(pattern);
  // No match ends within a character, where \B would otherwise hold.
  Symbols& after = draft.positions.back();
  if (encoding == Encoding::kUtf8) after = kContinuationBytes.Negated() | Symbols::Of(kEdge);
  Automaton automaton = WithoutAssertions(draft);
  DropNeedlessContext(automaton);
  MeasureLeads(automaton, encoding);
  KeepShortestMatches(automaton);
  return automaton;
}

Automaton EntersLoop(Automaton automaton) {
  for (Automaton::Position& position : automaton.positions) position.last = false;
  EndAtLoops(automaton);
  return automaton;
}

Automaton ExitsLoop(Automaton automaton) {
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

Automaton Automaton::Reversed() const {
  std::vector<Graph::Edge> edges;
  edges.reserve(follow.edge_count());
  for (uint32_t from = 0; from < size(); ++from) {
    for (const uint32_t to : follow[from]) edges.emplace_back(Mirrored(to), Mirrored(from));
  }
  Automaton reversed{sets, {positions.rbegin(), positions.rend()}, {size(), edges}};
  for (Position& position : reversed.positions) std::swap(position.first, position.last);
  return reversed;
}

bool Automaton::MatchesEverything() const {
  return std::ranges::any_of(positions, [&](const Position& position) {
    return position.first && position.last && sets[position.set].Has(kEdge);
  });
}

bool Automaton::MatchesEmptyRegion() const {
  const auto is_edge = [&](uint32_t p) { return symbols(p).Has(kEdge); };
  for (uint32_t p = 0; p < size(); ++p) {
    if (is_edge(p) && std::ranges::any_of(follow[p], is_edge)) return true;
  }
  return MatchesEverything();
}

SymbolClasses::SymbolClasses(const Automaton& automaton) {
  std::vector<bool> used(automaton.sets.size());
  for (const Automaton::Position& position : automaton.positions) used[position.set] = true;
  members.reserve(used.size() + 2);
  members.push_back(kAnyByte);
  for (size_t set = 0; set < used.size(); ++set) {
    if (used[set]) SplitClasses(members, automaton.sets[set]);
  }
  for (size_t c = 1; c < members.size(); ++c) {
    members[c].ForEach([&](uint32_t byte) { of_byte[byte] = static_cast<uint8_t>(c); });
  }
  members.push_back(Symbols::Of(kEdge));

  first_of_set_.reserve(used.size() + 1);
  for (size_t set = 0; set < used.size(); ++set) {
    first_of_set_.push_back(in_sets_.size());
    for (size_t c = 0; c < members.size() && used[set]; ++c) {
      if (!(members[c] & automaton.sets[set]).empty()) in_sets_.push_back(static_cast<uint16_t>(c));
    }
  }
  first_of_set_.push_back(in_sets_.size());
}

}  // namespace kiln::impl::scan
