// The triggers are a minimum cut of the automaton, found by Dinic's maximum flow.
#include "scan/compile/triggers.hpp"

#include <utility>

namespace kiln::impl::scan {
namespace {

// Returns each triple of codes that one rule spells, once.
std::vector<uint32_t> TriplesOf(const Automaton& automaton) {
  constexpr uint32_t kNoLetter = kCodes;
  std::vector<uint32_t> letters;
  for (const Symbols& set : automaton.sets) {
    const Codes codes = set.HasAtMost(2) ? CodesOf(set) : 0;
    letters.push_back(std::has_single_bit(codes) ? static_cast<uint32_t>(std::countr_zero(codes))
                                                 : kNoLetter);
  }
  const auto letter = [&](uint32_t p) { return letters[automaton.positions[p].set]; };
  // A position's first few successors are enough for an estimate, and keep the time linear.
  const auto after = [&](uint32_t p) {
    const std::span<const uint32_t> all = automaton.follow[p];
    return all.first(letter(p) == kNoLetter ? 0 : std::min<size_t>(all.size(), 4));
  };
  std::vector<uint32_t> triples;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    for (const uint32_t q : after(p)) {
      for (const uint32_t r : after(q)) {
        const uint32_t pair = (kCodes * letter(p)) + letter(q);
        if (letter(r) != kNoLetter) triples.push_back((kCodes * pair) + letter(r));
      }
    }
  }
  std::ranges::sort(triples);
  triples.erase(std::ranges::unique(triples).begin(), triples.end());
  return triples;
}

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

  // Returns false if the flow would exceed `most`.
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

  // This is valid once the network is saturated.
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

  // Returns the flow that it added. It does not recurse, since a path may span the automaton.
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

// Returns no positions if the cheapest cut costs more than `most`.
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

// Marks the positions whose windows show the same word as some of `triggers`.
std::vector<bool> SameWord(const Automaton& automaton, std::span<const uint32_t> triggers) {
  const auto is_letter = [&](uint32_t p) { return automaton.symbols(p).HasAtMost(2); };
  const auto has_one_way = [&](uint32_t p) { return automaton.follow[p].size() == 1; };
  const std::vector starts(triggers.begin(), triggers.end());
  std::vector<bool> marked = automaton.follow.Reach(starts, is_letter);
  const std::vector<bool> before = automaton.follow.Reversed().Reach(starts, has_one_way);
  for (uint32_t p = 0; p < automaton.size(); ++p) marked[p] = marked[p] || before[p];
  return marked;
}

}  // namespace

Odds::Odds(std::span<const Automaton> automata)
    : pairs_(kCodePairs), triples_(size_t{kCodePairs} * kCodes) {
  for (const Automaton& automaton : automata) {
    for (const uint32_t triple : TriplesOf(automaton)) {
      ++triples_[triple];
      ++pairs_[triple / kCodes];
    }
  }
  // A small set cannot tell that addresses are everywhere, so they count as if many rules had them.
  constexpr uint32_t kMany = 16;
  for (const std::string_view common : {"https://www.", "http://", ".com/", "://api."}) {
    uint32_t triple = 0;
    for (size_t i = 0; i < common.size(); ++i) {
      triple = (triple % kCodePairs * kCodes) + CODE_OF(static_cast<uint32_t>(common[i]));
      if (i < 2) continue;
      triples_[triple] += kMany;
      pairs_[triple / kCodes] += kMany;
    }
  }
}

float Odds::Of(const Window& window) const {
  Shares product = kCertain;
  std::array<Codes, 2> before{};
  Symbols everywhere = kAnyByte;
  float without_last = 0;
  for (const Symbols& place : window) {
    if (&place == &window.back()) without_last = Blend(product);
    if (place == kAnyByte) {
      before = {};
      continue;
    }
    Shares shares = SharesOf(place);
    // A wide class is no part of a word, so what the rules spell says nothing about it.
    const Codes letters = place.HasAtMost(6) ? CodesOf(place) : 0;
    shares[kProse] = std::max(shares[kProse], OfFollowing(before[0], before[1], letters));
    for (size_t t = 0; t < kTextKindCount; ++t) product[t] *= shares[t];
    before = {before[1], letters};
    everywhere = everywhere & place;
  }
  // Half the time the filter does not see the last place, but a false hit is cheaper than a walk.
  return Blend(product) + (without_last / 8) + (everywhere.empty() ? 0 : kChanceOfRuns);
}

float Odds::OfFollowing(Codes first, Codes second, Codes third) const {
  // The rule at hand is not counted, and this keeps a few others from counting as certainty.
  constexpr float kDoubt = 4;
  float best = 0;
  ForEachCode(first, [&](uint32_t a) {
    ForEachCode(second, [&](uint32_t b) {
      const uint32_t pair = (kCodes * a) + b;
      uint32_t others = 0;
      ForEachCode(third,
                  [&](uint32_t c) { others += std::max(triples_[(kCodes * pair) + c], 1U) - 1; });
      best =
          std::max(best, static_cast<float>(others) / (static_cast<float>(pairs_[pair]) + kDoubt));
    });
  });
  return best;
}

TriggerChoice ChooseTriggers(const Automaton& automaton, const Windows& windows, const Odds& odds) {
  if (automaton.MatchesEverything()) return {};
  std::vector costs(automaton.size(), kUncuttable);
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    constexpr float kOfEdges = 1.0F / 8192;
    if (!automaton.positions[p].may_trigger) continue;
    costs[p] = CostOf(automaton.symbols(p).Has(kEdge) ? kOfEdges : odds.Of(windows.Usual(p)));
  }
  TriggerChoice choice{.positions = CheapestCut(automaton, costs, kUncuttable)};

  // A pattern without a class is one word or a few, and so has no other part to offer spares.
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
