#pragma once

#include <map>

#include "scan/run/kernels.hpp"

namespace kiln::scan {

// Collects runs of NFAs, executes them in rounds of bounded memory, and applies their results.
class Jobs {
 public:
  using Set = std::vector<uint64_t>;

  // `has_end` is whether regions end with the edge. With `live`, the positions that are left at the
  // end of the text are added to it.
  Jobs(Kernels& kernels, const Tables& tables, std::span<uint32_t> presence, bool has_end,
       std::vector<Set>* live = nullptr)
      : kernels_(kernels), tables_(tables), presence_(presence), has_end_(has_end), live_(live) {}

  // Finds the matches that start from `job.at` on.
  void AddSegments(Job job);

  // Follows `old` from `job.at`, until it is dead or no more than matches that start later give.
  void AddContinuation(Job job, std::span<const uint64_t> old);

  // Returns the rules whose probes were still alive at the end.
  std::vector<uint32_t> Finish();

 private:
  // Of one rule in one region: the sets that outlived their jobs, by the index that they reached.
  struct Survivors {
    Job job;
    std::map<int32_t, Set> sets;
  };

  [[nodiscard]] std::span<uint32_t> RowOf(const Job& job) const;
  [[nodiscard]] int32_t EndOf(const Job& job) const { return job.end + (has_end_ ? 1 : 0); }
  void Queue(Job job, std::span<const uint64_t> old);
  void RunIfFull();
  void Run();
  void Apply(const Job& job);

  Kernels& kernels_;
  const Tables& tables_;
  std::span<uint32_t> presence_;
  bool has_end_;
  std::vector<Set>* live_;
  std::vector<Job> jobs_;
  std::vector<uint64_t> sets_;
  std::map<std::pair<uint32_t, uint32_t>, Survivors> survivors_;
  std::vector<uint32_t> unsettled_;
};

}  // namespace kiln::scan
