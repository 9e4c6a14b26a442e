#pragma once

#include <map>
#include <set>

#include "scan/run/derived.hpp"
#include "scan/run/kernels.hpp"

namespace kiln::impl::scan {

inline bool IsEmpty(std::span<const uint64_t> set) {
  return std::ranges::all_of(set, [](uint64_t word) { return word == 0; });
}

// Returns a job for all of a region, whose `handover` is yet to be set.
Job WholeRegion(uint32_t rule, std::span<const uint32_t> bounds, uint32_t region, Edges edges);

// Collects runs of NFAs, executes them in rounds of bounded memory, and applies their results.
class Jobs {
 public:
  using Set = std::vector<uint64_t>;

  // `has_end` is whether regions end with the edge. With `live`, the positions that are left at the
  // end of the text are added to it.
  Jobs(Kernels& kernels, const Resident& rules, bool has_end, std::vector<Set>* live = nullptr)
      : kernels_(kernels), rules_(rules), tables_(rules.tables), has_end_(has_end), live_(live) {}

  // Finds the matches that start from `job.at` on.
  void AddSegments(Job job);

  // Follows the live positions `old` from `job.at`. It stops once they have died, or once matches
  // that start later have reached them all, since other jobs follow those.
  void AddContinuation(Job job, std::span<const uint64_t> old);

  // Returns what was left of each rule's probe at the end, if anything.
  std::map<uint32_t, Set> Finish();

  [[nodiscard]] const std::set<Pair>& found() const { return found_; }

 private:
  // The sets that outlived one rule's jobs in one region, by the index that they reached.
  struct Survivors {
    Job job;
    std::map<int32_t, Set> sets;
  };

  [[nodiscard]] bool IsFound(const Job& job) const {
    return found_.contains({job.region, job.rule});
  }
  [[nodiscard]] int32_t EndOf(const Job& job) const { return job.end + (has_end_ ? 1 : 0); }
  void Queue(Job job, std::span<const uint64_t> old);
  void RunIfFull();
  void Run();
  void Apply(const Job& job);

  Kernels& kernels_;
  const Resident& rules_;
  const Tables& tables_;
  std::set<Pair> found_;
  bool has_end_;
  std::vector<Set>* live_;
  std::vector<Job> jobs_;
  std::vector<uint64_t> sets_;
  std::map<Pair, Survivors> survivors_;
  std::map<uint32_t, Set> unsettled_;
};

// Carries open matches through a piece of a stream, and finds those that it leaves open.
class Carry {
 public:
  Carry(Kernels& kernels, const Resident& rules, const Source& source);

  // The piece is the kernels' haystack, and has been filtered. `open` has the rules
  // that the walks did not decide.
  void Through(uint32_t size, Edges edges, const std::set<Pair>& open, StreamState& state);
  // Returns those of `rules` whose matches may get as far as a loop in such a piece.
  std::vector<uint32_t> EnteringLoops(uint32_t size, std::vector<uint32_t> rules) {
    bounds_ = {0, size};
    edges_ = {.start = true, .end = false};
    return MayOccur(entering_, std::move(rules));
  }

 private:
  // Returns those of `rules` whose derived rule may occur in the piece.
  std::vector<uint32_t> MayOccur(DerivedRules& derived, std::vector<uint32_t> rules);
  [[nodiscard]] Job Whole(uint32_t rule) const { return WholeRegion(rule, bounds_, 0, edges_); }
  // Returns a job for the end of the piece, a part that is longer than any match without a loop.
  [[nodiscard]] Job Tail(uint32_t rule) const;
  void AddTail(Jobs& jobs, uint32_t rule) const;
  // Removes the parked positions from `live`, and returns them.
  [[nodiscard]] Jobs::Set TakeParked(uint32_t rule, Jobs::Set& live) const;

  Kernels& kernels_;
  const Resident& rules_;
  DerivedRules entering_, leaving_;
  std::array<uint32_t, 2> bounds_{};
  Edges edges_;
};

}  // namespace kiln::impl::scan
