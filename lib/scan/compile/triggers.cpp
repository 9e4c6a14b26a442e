// The triggers are a minimum cut of the automaton, found by Dinic's maximum flow.
#include "scan/compile/triggers.hpp"

#include <utility>

namespace kiln::impl::scan {
namespace {

constexpr int64_t kUncuttable = int64_t{1} << 60;

class Network {
 public:
  Network(uint32_t inner_nodes, size_t usual_arcs)
      : source(inner_nodes), sink(inner_nodes + 1), heads_(inner_nodes + 2, kNone) {
    arcs_.reserve(2 * usual_arcs);
    queue_.reserve(heads_.size());
    path_.reserve(heads_.size());
  }

  // Arc i ^ 1 is the reverse of arc i.
  void Connect(uint32_t from, uint32_t to, int64_t capacity) {
    arcs_.push_back(
        {to, std::exchange(heads_[from], static_cast<uint32_t>(arcs_.size())), capacity});
    arcs_.push_back({from, std::exchange(heads_[to], static_cast<uint32_t>(arcs_.size())), 0});
  }

  // False if the flow would exceed `most`.
  bool Saturate(int64_t most) {
    int64_t total = 0;
    while (FindLevels()) {
      untried_ = heads_;
      while (const int64_t flow = Augment()) {
        total += flow;
        if (total > most) return false;
      }
    }
    return true;
  }

  // Once saturated.
  [[nodiscard]] bool IsOnSourceSide(uint32_t node) const { return levels_[node] != kNone; }

  const uint32_t source;
  const uint32_t sink;

 private:
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

  struct Arc {
    uint32_t to;
    uint32_t sibling;
    int64_t room;
  };

  bool FindLevels() {
    levels_.assign(heads_.size(), kNone);
    levels_[source] = 0;
    queue_ = {source};
    for (size_t i = 0; i < queue_.size(); ++i) {
      for (uint32_t a = heads_[queue_[i]]; a != kNone; a = arcs_[a].sibling) {
        if (arcs_[a].room == 0 || levels_[arcs_[a].to] != kNone) continue;
        levels_[arcs_[a].to] = levels_[queue_[i]] + 1;
        queue_.push_back(arcs_[a].to);
      }
    }
    return levels_[sink] != kNone;
  }

  // Returns the flow that it added. Without recursion: a path may be as long as the automaton.
  int64_t Augment() {
    path_.clear();
    for (uint32_t node = source; node != sink;) {
      uint32_t& a = untried_[node];
      while (a != kNone && (arcs_[a].room == 0 || levels_[arcs_[a].to] != levels_[node] + 1)) {
        a = arcs_[a].sibling;
      }
      if (a != kNone) {
        path_.push_back(a);
        node = arcs_[a].to;
        continue;
      }
      if (path_.empty()) return 0;
      node = arcs_[path_.back() ^ 1].to;
      untried_[node] = arcs_[path_.back()].sibling;
      path_.pop_back();
    }
    int64_t flow = kUncuttable;
    for (const uint32_t a : path_) flow = std::min(flow, arcs_[a].room);
    for (const uint32_t a : path_) {
      arcs_[a].room -= flow;
      arcs_[a ^ 1].room += flow;
    }
    return flow;
  }

  std::vector<Arc> arcs_;
  std::vector<uint32_t> heads_, untried_, levels_, queue_, path_;
};

// However rare its window, a trigger takes room in the filter. Ties go to the earliest position,
// which leaves the least to confirm backwards.
int64_t CostOf(float likelihood) {
  constexpr float kRoomInFilter = 2e-6F;
  return static_cast<int64_t>(1e9F * std::max(likelihood, kRoomInFilter));
}

// Empty if the cheapest costs more than `most`.
std::vector<uint32_t> CheapestCut(const Automaton& automaton, std::span<const int64_t> costs,
                                  int64_t most) {
  // A position is two nodes, 2p and 2p + 1, with its cost between them.
  Network network(2 * automaton.size(), automaton.size() + automaton.follow.edge_count() + 8);
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    network.Connect(2 * p, (2 * p) + 1, costs[p]);
    if (automaton.positions[p].first) network.Connect(network.source, 2 * p, kUncuttable);
    if (automaton.positions[p].last) network.Connect((2 * p) + 1, network.sink, kUncuttable);
    for (const uint32_t next : automaton.follow[p]) {
      network.Connect((2 * p) + 1, 2 * next, kUncuttable);
    }
  }
  std::vector<uint32_t> cut;
  if (!network.Saturate(most)) return cut;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    if (network.IsOnSourceSide(2 * p) && !network.IsOnSourceSide((2 * p) + 1)) cut.push_back(p);
  }
  return cut;
}

// The positions whose windows show the same word as some of `triggers`.
std::vector<bool> SameWord(const Automaton& automaton, std::span<const uint32_t> triggers) {
  std::vector<bool> marked(automaton.size());
  const auto is_letter = [&](uint32_t p) { return automaton.symbols(p).HasAtMost(2); };
  const auto spread = [&](const Graph& graph, const auto& goes_on) {
    std::vector<bool> seen(automaton.size());
    std::vector open(triggers.begin(), triggers.end());
    for (size_t i = 0; i < open.size(); ++i) {
      marked[open[i]] = true;
      if (i >= triggers.size() && !goes_on(open[i])) continue;
      for (const uint32_t next : graph[open[i]]) {
        if (!seen[next]) open.push_back(next);
        seen[next] = true;
      }
    }
  };
  spread(automaton.follow, is_letter);
  spread(automaton.follow.Reversed(), [&](uint32_t p) { return automaton.follow[p].size() == 1; });
  return marked;
}

}  // namespace

TriggerChoice ChooseTriggers(const Automaton& automaton, const Windows& windows, const Odds& odds) {
  if (automaton.MatchesEverything()) return {};
  std::vector costs(automaton.size(), kUncuttable);
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    constexpr float kOfEdges = 1.0F / 8192;
    if (!automaton.positions[p].may_trigger) continue;
    costs[p] = CostOf(automaton.symbols(p).Has(kEdge) ? kOfEdges : odds.Of(windows.Usual(p)));
  }
  TriggerChoice choice{.positions = CheapestCut(automaton, costs, kUncuttable)};

  // With no class, it is one word, or a few.
  const auto is_letter = [&](const Automaton::Position& p) {
    return automaton.sets[p.set].HasAtMost(2);
  };
  if (std::ranges::all_of(automaton.positions, is_letter)) return choice;
  const std::vector<bool> same_word = SameWord(automaton, choice.positions);
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    if (same_word[p]) costs[p] = kUncuttable;
  }
  constexpr float kWorthAPass = 0.01F;
  choice.has_spares = !CheapestCut(automaton, costs, CostOf(kWorthAPass)).empty();
  return choice;
}

void LeaveOnlySpares(Automaton& automaton, std::span<const uint32_t> triggers) {
  const std::vector<bool> same_word = SameWord(automaton, triggers);
  for (uint32_t p = 0; p < automaton.size(); ++p)
    automaton.positions[p].may_trigger = !same_word[p];
}

}  // namespace kiln::impl::scan
