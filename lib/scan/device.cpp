// The filter and the DFAs settle nearly everything. This file hands the rest to the NFAs: what the
// DFAs gave up on, and the matches that cross from one piece of a stream into the next.
#include "scan/device.hpp"

#include "scan/run/jobs.hpp"

namespace kiln::scan {
namespace {

Job WholeRegion(uint32_t rule, std::span<const uint32_t> bounds, uint32_t region,
                Kernels::Edges edges) {
  const auto begin = static_cast<int32_t>(bounds[region]);
  const auto end = static_cast<int32_t>(bounds[region + 1]);
  return {.rule = rule,
          .region = region,
          .at = edges.start ? begin - 1 : begin,
          .handover = 0,
          .stop = edges.end ? end + 1 : end,
          .begin = begin,
          .end = end,
          .is_probe = 0,
          .sets = 0,
          .status = kRunning};
}

class DeviceEngine final : public Engine {
 public:
  DeviceEngine(Context& context, const Rules& rules)
      : log_(context.log()), tables_(rules.tables), kernels_(context, tables_) {}

  void Scan(const MemoryView& haystack, std::span<const uint32_t> bounds,
            std::span<uint32_t> presence) override {
    const auto view = kernels_.SetHaystack(haystack);
    const std::span<const uint32_t> settled = Find(bounds, {}, presence);
    Jobs jobs(kernels_, tables_, presence, true);
    const size_t row_words = RowWords(tables_.headers.size());
    for (size_t word = 0; word < settled.size(); ++word) {
      for (uint32_t open = settled[word] & ~presence[word]; open != 0; open &= open - 1) {
        const auto rule = static_cast<uint32_t>((32 * (word % row_words)) +
                                                static_cast<size_t>(std::countr_zero(open)));
        const auto region = static_cast<uint32_t>(word / row_words);
        log_(KILN_LOG_DEBUG, "pattern {} needs its NFA in region {}", rule, region);
        jobs.AddSegments(WholeRegion(rule, bounds, region, {}));
      }
    }
    jobs.Finish();
  }

  void Continue(const MemoryView& piece, bool is_last, StreamState& state) override {
    const auto view = kernels_.SetHaystack(piece);
    const std::array bounds{0U, static_cast<uint32_t>(piece.size)};
    const Kernels::Edges edges{.start = !state.begun, .end = is_last};
    std::vector<uint32_t> inside(state.row.size());
    const std::span<const uint32_t> settled = Find(bounds, edges, inside);
    for (size_t word = 0; word < inside.size(); ++word) state.row[word] |= inside[word];

    Jobs jobs(kernels_, tables_, state.row, is_last, &state.live);
    for (uint32_t rule = 0; rule < tables_.headers.size(); ++rule) {
      const Job whole = WholeRegion(rule, bounds, 0, edges);
      const std::vector<uint64_t> carried = state.live[rule];
      std::ranges::fill(state.live[rule], 0);
      jobs.AddContinuation(whole, carried);
      if (!settled.empty() && HasBit(settled, rule)) {
        jobs.AddSegments(whole);
      } else if (!is_last) {
        AddTail(jobs, whole);
      }
    }
    for (const uint32_t rule : jobs.Finish()) jobs.AddSegments(WholeRegion(rule, bounds, 0, edges));
    jobs.Finish();
  }

 private:
  std::span<const uint32_t> Find(std::span<const uint32_t> bounds, Kernels::Edges edges,
                                 std::span<uint32_t> presence) {
    const std::span<const uint32_t> settled = kernels_.Find(bounds, edges, presence);
    for (size_t region = 0; region + 1 < bounds.size(); ++region) {
      const bool empty = bounds[region] == bounds[region + 1] && edges.start && edges.end;
      const std::vector<uint32_t>& row = empty ? tables_.in_empty_region : tables_.in_every_region;
      for (size_t w = 0; w < row.size(); ++w) presence[(region * row.size()) + w] |= row[w];
    }
    return settled;
  }

  // What is live at the end of a piece mostly started near it. A probe proves that: it begins a
  // little before the end with every position live, and must die out.
  void AddTail(Jobs& jobs, Job job) const {
    const uint32_t words = tables_.headers[job.rule].words;
    const auto tail = static_cast<int32_t>(2048 + (64 * words));
    const bool is_whole = job.stop - job.at <= tail;
    if (!is_whole) job.at = job.stop - tail;
    jobs.AddSegments(job);
    job.is_probe = 1;
    if (!is_whole) jobs.AddContinuation(job, std::vector(words, ~uint64_t{0}));
  }

  const Logger& log_;
  const Tables& tables_;
  Kernels kernels_;
};

}  // namespace

std::unique_ptr<Engine> MakeDeviceEngine(Context& context, const Rules& rules) {
  return std::make_unique<DeviceEngine>(context, rules);
}

}  // namespace kiln::scan
