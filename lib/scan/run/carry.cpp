#include "scan/run/jobs.hpp"

#include <utility>

#include "scan/compile/tables.hpp"

namespace kiln::impl::scan {
namespace {

bool Covers(std::span<const uint64_t> set, std::span<const uint64_t> part) {
  return std::ranges::equal(set, part,
                            [](uint64_t all, uint64_t some) { return (some & ~all) == 0; });
}

}  // namespace

Carry::Carry(Kernels& kernels, const Resident& rules, const Source& source)
    : kernels_(kernels),
      rules_(rules),
      entering_(source, [](uint32_t /*rule*/, Automaton a) { return EntersLoop(std::move(a)); }),
      leaving_(source, [](uint32_t /*rule*/, Automaton a) { return ExitsLoop(std::move(a)); }) {}

void Carry::Through(uint32_t size, Edges edges, const std::set<Pair>& open, StreamState& state) {
  bounds_ = {0, size};
  edges_ = edges;
  Jobs jobs(kernels_, rules_, edges.end, &state.live);
  std::map<uint32_t, Jobs::Set> parked;
  std::vector<uint32_t> parked_rules;
  for (uint32_t rule = 0; rule < state.live.size(); ++rule) {
    if (HasBit(state.row, rule)) continue;
    Jobs::Set carried = state.live[rule];
    std::ranges::fill(state.live[rule], 0);
    if (Jobs::Set some = TakeParked(rule, carried); !IsEmpty(some)) {
      parked[rule] = std::move(some);
      parked_rules.push_back(rule);
    }
    jobs.AddContinuation(Whole(rule), carried);
    if (open.contains({0, rule})) {
      jobs.AddSegments(Whole(rule));
    } else if (!edges.end) {
      AddTail(jobs, rule);
    }
  }
  const std::vector<uint32_t> leaving = MayOccur(leaving_, parked_rules);
  for (const auto& [rule, positions] : parked) {
    jobs.AddContinuation(std::ranges::binary_search(leaving, rule) ? Whole(rule) : Tail(rule),
                         positions);
  }

  // A position that outlives a probe may be truly live, if a match began before the tail.
  std::vector<uint32_t> doubtful;
  for (const auto& [rule, left] : jobs.Finish()) {
    if (!jobs.found().contains({0, rule}) && !Covers(state.live[rule], left))
      doubtful.push_back(rule);
  }
  for (const uint32_t rule : MayOccur(entering_, doubtful)) jobs.AddSegments(Whole(rule));
  jobs.Finish();
  for (const Pair pair : jobs.found()) SetBit(state.row, pair.rule);
}

std::vector<uint32_t> Carry::MayOccur(DerivedRules& derived, std::vector<uint32_t> rules) {
  // With less to go through, NFAs are done before the filter is compiled.
  constexpr uint64_t kWorthAFilter = 64 * kKiB;
  if (rules.size() * bounds_[1] < kWorthAFilter || edges_.end) return rules;
  Resident& resident = derived.With(rules);
  std::vector<uint32_t> row(RowWords(resident.tables.headers.size()));
  for (const Mark& mark : kernels_.Find(resident, {.bounds = bounds_, .edges = edges_})) {
    SetBit(row, mark.rule);
  }
  AddBytelessMatches(resident.tables, false, row);
  std::erase_if(rules, [&](uint32_t rule) { return !HasBit(row, derived.column(rule)); });
  return rules;
}

Job Carry::Tail(uint32_t rule) const {
  Job job = Whole(rule);
  const auto length = static_cast<int32_t>(2048 + (64 * rules_.tables.headers[rule].words));
  job.at = std::max(job.at, job.stop - length);
  return job;
}

// What is live at the end of a piece mostly started near it. A probe proves that: it begins the
// tail with every position live, and must die out.
void Carry::AddTail(Jobs& jobs, uint32_t rule) const {
  Job tail = Tail(rule);
  jobs.AddSegments(tail);
  if (tail.at == Whole(rule).at) return;
  tail.is_probe = 1;
  jobs.AddContinuation(tail, std::vector(rules_.tables.headers[rule].words, ~uint64_t{0}));
}

Jobs::Set Carry::TakeParked(uint32_t rule, Jobs::Set& live) const {
  if (IsEmpty(live)) return {};
  Jobs::Set parked = ParkingPositions(rules_.tables.headers[rule], rules_.tables.nfa_words);
  for (size_t w = 0; w < live.size(); ++w) {
    parked[w] &= live[w];
    live[w] &= ~parked[w];
  }
  return parked;
}

}  // namespace kiln::impl::scan
