// The filter and its walks settle nearly everything. What they give up on gets a second pass with
// other triggers, and what is left after that goes to the NFAs' jobs.
#include "scan/engine.hpp"

#include <set>

#include "core/sizes.hpp"
#include "scan/compile/triggers.hpp"
#include "scan/run/jobs.hpp"

namespace kiln::impl::scan {
namespace {

struct Pair {
  uint32_t region, rule;
};

std::vector<Pair> PairsIn(std::span<const uint32_t> bitmap, size_t row_words) {
  std::vector<Pair> pairs;
  for (size_t word = 0; word < bitmap.size(); ++word) {
    for (uint32_t bits = bitmap[word]; bits != 0; bits &= bits - 1) {
      const size_t rule = (32 * (word % row_words)) + static_cast<size_t>(std::countr_zero(bits));
      pairs.push_back(
          {.region = static_cast<uint32_t>(word / row_words), .rule = static_cast<uint32_t>(rule)});
    }
  }
  return pairs;
}

class DeviceEngine final : public Engine {
 public:
  DeviceEngine(Context& context, const std::shared_ptr<const Rules>& rules)
      : log_(context.log()),
        row_words_(rules->row_words()),
        kernels_(context),
        rules_({rules, &rules->tables}),
        has_spares_(row_words_),
        spares_(rules->source, std::bind_front(&DeviceEngine::WithSpareTriggers, this)),
        carry_(kernels_, rules_, rules->source) {
    for (const Trigger& trigger : rules->tables.filter.triggers) {
      if (trigger.has_spares != 0) SetBit(has_spares_, trigger.rule);
    }
    kernels_.Keep(rules_);
    context.queue().Finish();
  }

  void Scan(const MemoryView& haystack, std::span<const uint32_t> bounds,
            std::span<uint32_t> presence, const Control& /*control*/) override {
    const auto view = kernels_.SetHaystack(haystack);
    Jobs jobs(kernels_, rules_, presence, true);
    for (const auto& [region, rule] : PairsIn(Find(bounds, {}, presence), row_words_)) {
      log_(KILN_LOG_DEBUG, "pattern {} needs its NFA in region {}", rule, region);
      jobs.AddSegments(WholeRegion(rule, bounds, region, {}));
    }
    jobs.Finish();
  }

  void Continue(const MemoryView& piece, bool is_last, StreamState& state,
                const Control& /*control*/) override {
    const auto view = kernels_.SetHaystack(piece);
    const std::array bounds{0U, static_cast<uint32_t>(piece.size)};
    const Kernels::Edges edges{.start = !state.begun, .end = is_last};
    std::vector<uint32_t> inside(row_words_);
    const std::vector<uint32_t> open = Find(bounds, edges, inside);
    for (size_t word = 0; word < inside.size(); ++word) state.row[word] |= inside[word];
    carry_.Through(bounds[1], edges, open, state);
  }

 private:
  // Returns a bitmap of the pairs that are still undecided. It is empty if there are none.
  std::vector<uint32_t> Find(std::span<const uint32_t> bounds, Kernels::Edges edges,
                             std::span<uint32_t> presence) {
    Kernels::Bitmaps bitmaps{presence};
    kernels_.Find(rules_, bounds, edges, bitmaps);
    if (!bitmaps.open.empty()) TrySpares(bounds, edges, bitmaps);
    return std::move(bitmaps.open);
  }

  void TrySpares(std::span<const uint32_t> bounds, Kernels::Edges edges, Kernels::Bitmaps& first) {
    std::vector<Pair> pairs = PairsIn(first.open, row_words_);
    std::erase_if(pairs, [&](Pair pair) { return !HasBit(has_spares_, pair.rule); });
    std::set<uint32_t> rules;
    std::vector<uint32_t> rounds(DivideUp(bounds.back(), kTile), kNoRound);
    uint64_t bytes = 0;
    for (const auto& [region, rule] : pairs) {
      rules.insert(rule);
      std::fill(rounds.begin() + (bounds[region] / kTile),
                rounds.begin() + static_cast<ptrdiff_t>(DivideUp(bounds[region + 1], kTile)), 0);
      bytes += bounds[region + 1] - bounds[region];
    }
    // With less to go through, NFAs are done sooner.
    if (bytes < kTile) return;

    log_(KILN_LOG_DEBUG, "{} patterns need their spare triggers", rules.size());
    Resident& spares = spares_.With(std::vector(rules.begin(), rules.end()));
    const size_t spare_words = RowWords(spares.tables.headers.size());
    std::vector<uint32_t> presence((bounds.size() - 1) * spare_words);
    Kernels::Bitmaps second{presence};
    kernels_.Find(spares, bounds, edges, second, rounds);
    for (const auto& [region, rule] : pairs) {
      const size_t theirs = (32 * spare_words * region) + spares_.column(rule);
      const size_t ours = (32 * row_words_ * region) + rule;
      if (HasBit(presence, theirs)) SetBit(first.presence, ours);
      if (second.open.empty() || !HasBit(second.open, theirs)) ClearBit(first.open, ours);
    }
  }

  [[nodiscard]] Automaton WithSpareTriggers(uint32_t rule, Automaton automaton) const {
    std::vector<uint32_t> positions;
    for (const Trigger& trigger : rules_.tables.filter.triggers) {
      if (trigger.rule == rule) positions.push_back(trigger.position);
    }
    LeaveOnlySpares(automaton, positions);
    return automaton;
  }

  const Logger& log_;
  size_t row_words_;
  Kernels kernels_;
  Resident rules_;
  std::vector<uint32_t> has_spares_;  // A bit for each rule.
  DerivedRules spares_;
  Carry carry_;
};

}  // namespace

std::unique_ptr<Engine> MakeDeviceEngine(Context& context,
                                         const std::shared_ptr<const Rules>& rules) {
  return std::make_unique<DeviceEngine>(context, rules);
}

}  // namespace kiln::impl::scan
