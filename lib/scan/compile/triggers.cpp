// The triggers are a minimum cut of the automaton, found by Dinic's maximum flow.
#include "scan/compile/triggers.hpp"

#include <utility>

namespace kiln::scan {
namespace {

constexpr int64_t kUncuttable = int64_t{1} << 60;

class Network {
 public:
  explicit Network(uint32_t inner_nodes)
      : source(inner_nodes), sink(inner_nodes + 1), heads_(inner_nodes + 2, kNone) {}

  // Arc i ^ 1 is the reverse of arc i.
  void Connect(uint32_t from, uint32_t to, int64_t capacity) {
    arcs_.push_back(
        {to, std::exchange(heads_[from], static_cast<uint32_t>(arcs_.size())), capacity});
    arcs_.push_back({from, std::exchange(heads_[to], static_cast<uint32_t>(arcs_.size())), 0});
  }

  void Saturate() {
    while (FindLevels()) {
      untried_ = heads_;
      while (Augment()) {
      }
    }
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
    std::vector queue{source};
    for (size_t i = 0; i < queue.size(); ++i) {
      for (uint32_t a = heads_[queue[i]]; a != kNone; a = arcs_[a].sibling) {
        if (arcs_[a].room == 0 || levels_[arcs_[a].to] != kNone) continue;
        levels_[arcs_[a].to] = levels_[queue[i]] + 1;
        queue.push_back(arcs_[a].to);
      }
    }
    return levels_[sink] != kNone;
  }

  // Without recursion: a path may be as long as the automaton.
  bool Augment() {
    std::vector<uint32_t> path;
    for (uint32_t node = source; node != sink;) {
      uint32_t& a = untried_[node];
      while (a != kNone && (arcs_[a].room == 0 || levels_[arcs_[a].to] != levels_[node] + 1)) {
        a = arcs_[a].sibling;
      }
      if (a != kNone) {
        path.push_back(a);
        node = arcs_[a].to;
        continue;
      }
      if (path.empty()) return false;
      node = arcs_[path.back() ^ 1].to;
      untried_[node] = arcs_[path.back()].sibling;
      path.pop_back();
    }
    int64_t flow = kUncuttable;
    for (const uint32_t a : path) flow = std::min(flow, arcs_[a].room);
    for (const uint32_t a : path) {
      arcs_[a].room -= flow;
      arcs_[a ^ 1].room += flow;
    }
    return true;
  }

  std::vector<Arc> arcs_;
  std::vector<uint32_t> heads_, untried_, levels_;
};

// However rare its window, a trigger takes room in the filter. Ties go to the earliest position,
// which leaves the least to confirm backwards.
int64_t CostOf(const Window& window) {
  constexpr int64_t kRoomInFilter = 10;
  return kRoomInFilter + static_cast<int64_t>(1e6F * Likelihood(window));
}

}  // namespace

std::vector<uint32_t> ChooseTriggers(const Automaton& automaton, std::span<const Window> windows) {
  if (automaton.MatchesEverything()) return {};
  // A position is two nodes, 2p and 2p + 1, with its cost between them.
  Network network(2 * automaton.size());
  const auto is_edge = [&](uint32_t p) { return automaton.symbols(p).Has(kEdge); };
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    network.Connect(2 * p, (2 * p) + 1, is_edge(p) ? kUncuttable : CostOf(windows[p]));
    if (automaton.positions[p].first) network.Connect(network.source, 2 * p, kUncuttable);
    if (automaton.positions[p].last) network.Connect((2 * p) + 1, network.sink, kUncuttable);
    for (const uint32_t next : automaton.follow[p]) {
      if (!is_edge(p) || !is_edge(next)) network.Connect((2 * p) + 1, 2 * next, kUncuttable);
    }
  }
  network.Saturate();
  std::vector<uint32_t> triggers;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    if (network.IsOnSourceSide(2 * p) && !network.IsOnSourceSide((2 * p) + 1))
      triggers.push_back(p);
  }
  return triggers;
}

}  // namespace kiln::scan
