#include "scan/engine.hpp"

#include "core/sizes.hpp"
#include "runtime/context.hpp"
#include "scan/compile/triggers.hpp"

namespace kiln::impl::scan {
namespace {

// Removes the unsure marks, and returns those of their pairs that have no other.
std::set<Pair> TakeUndecided(std::vector<Mark>& marks) {
  std::set<Pair> open;
  for (const Mark& mark : marks) {
    if (IsUnsure(mark)) open.insert(Pair::Of(mark));
  }
  if (open.empty()) return open;
  std::erase_if(marks, IsUnsure);
  for (const Mark& mark : marks) open.erase(Pair::Of(mark));
  return open;
}

Mark Anywhere(Pair pair) { return {.region = pair.region, .rule = pair.rule, .at = 0}; }

}  // namespace

Engine::Engine(Context& context, const std::shared_ptr<const Rules>& rules)
    : log_(context.log()),
      kernels_(context.queues_on_host() ? MakeHostKernels() : MakeDeviceKernels(context)),
      rules_({rules, &rules->tables}),
      has_spares_(rules->row_words()),
      spares_(rules->source, std::bind_front(&Engine::WithSpareTriggers, this)),
      carry_(*kernels_, rules_, rules->source) {
  for (const Trigger& trigger : rules->tables.filter.triggers) {
    if (trigger.has_spares != 0) SetBit(has_spares_, trigger.rule);
  }
  kernels_->Prepare(rules_);
}

std::vector<Mark> Engine::Scan(const MemoryView& haystack, const Query& query,
                               const Control& control) {
  const auto view = kernels_->SetHaystack(haystack, control);
  if (query.locates) return kernels_->Find(rules_, query);
  std::vector<Mark> marks;
  Jobs jobs(*kernels_, rules_, query.edges.end);
  for (const auto& [region, rule] : Find(query, marks)) {
    log_(KILN_LOG_DEBUG, "pattern {} needs its NFA in region {}", rule, region);
    jobs.AddSegments(WholeRegion(rule, query.bounds, region, query.edges));
  }
  jobs.Finish();
  std::ranges::transform(jobs.found(), std::back_inserter(marks), Anywhere);
  return marks;
}

void Engine::Continue(const MemoryView& piece, bool is_last, StreamState& state,
                      const Control& control) {
  const auto view = kernels_->SetHaystack(piece, control);
  const std::array bounds{0U, static_cast<uint32_t>(piece.size)};
  const Edges edges{.start = !state.begun, .end = is_last};
  std::vector<Mark> marks;
  const std::set<Pair> open = Find({.bounds = bounds, .edges = edges}, marks);
  for (const Mark& mark : marks) SetBit(state.row, mark.rule);
  AddBytelessMatches(rules_.tables, edges.start && edges.end && piece.size == 0, state.row);
  carry_.Through(bounds[1], edges, open, state);
}

std::set<Pair> Engine::Find(const Query& query, std::vector<Mark>& marks) {
  marks = kernels_->Find(rules_, query);
  std::set<Pair> open = TakeUndecided(marks);
  if (!open.empty()) TrySpares(query, open, marks);
  return open;
}

void Engine::TrySpares(const Query& query, std::set<Pair>& open, std::vector<Mark>& marks) {
  const std::span bounds = query.bounds;
  std::vector<Pair> pairs;
  std::set<uint32_t> rules;
  std::vector<uint32_t> rounds(DivideUp(bounds.back(), kTile), kNoRound);
  uint64_t bytes = 0;
  for (const auto& [region, rule] : open) {
    if (!HasBit(has_spares_, rule)) continue;
    pairs.push_back({.region = region, .rule = rule});
    rules.insert(rule);
    std::fill(rounds.begin() + (bounds[region] / kTile),
              rounds.begin() + static_cast<ptrdiff_t>(DivideUp(bounds[region + 1], kTile)), 0);
    bytes += bounds[region + 1] - bounds[region];
  }
  // With less to go through, NFAs are done sooner.
  if (bytes < kTile) return;

  log_(KILN_LOG_DEBUG, "{} patterns need their spare triggers", rules.size());
  Resident& spares = spares_.With(std::vector(rules.begin(), rules.end()));
  std::set<Pair> found;
  std::set<Pair> still_open;
  for (const Mark& mark :
       kernels_->Find(spares, {.bounds = bounds, .edges = query.edges}, rounds)) {
    (IsUnsure(mark) ? still_open : found).insert(Pair::Of(mark));
  }
  for (const Pair pair : pairs) {
    const Pair theirs{.region = pair.region, .rule = spares_.column(pair.rule)};
    if (found.contains(theirs)) marks.push_back(Anywhere(pair));
    if (found.contains(theirs) || !still_open.contains(theirs)) open.erase(pair);
  }
}

Automaton Engine::WithSpareTriggers(uint32_t rule, Automaton automaton) const {
  std::vector<uint32_t> positions;
  for (const Trigger& trigger : rules_.tables.filter.triggers) {
    if (trigger.rule == rule) positions.push_back(trigger.position);
  }
  LeaveOnlySpares(automaton, positions);
  return automaton;
}

}  // namespace kiln::impl::scan
