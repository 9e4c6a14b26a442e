#pragma once

#include "runtime/shaped.hpp"
#include "scan/engine.hpp"

namespace kiln::scan {

// The two kernels, with a set of rules resident beside them.
class Kernels {
 public:
  Kernels(Context& context, const Tables& tables);

  // What the calls below read. Host memory must outlive the returned object.
  [[nodiscard]] std::unique_ptr<DeviceMemory> SetHaystack(const Haystack& haystack);

  // Which of the first region's start and the last one's end are real, in a piece of a stream.
  struct Edges {
    bool start = true;
    bool end = true;
  };

  // Filters and confirms. Returns an empty bitmap, or one with the pairs that it gave up on; some
  // of those may be in `presence` too.
  std::span<const uint32_t> Find(std::span<const uint32_t> bounds, Edges edges,
                                 std::span<uint32_t> presence);

  // Runs the jobs to their ends.
  void Simulate(std::span<Job> jobs, std::span<uint64_t> sets);

  // How much of a region one job should start matches in.
  [[nodiscard]] int32_t segment_bytes() const;

 private:
  std::span<const uint32_t> RunFind(std::span<const uint32_t> bounds, Edges edges,
                                    std::span<uint32_t> presence);
  void RunSimulate(std::span<Job> jobs, std::span<uint64_t> sets);

  Queue& queue_;
  const Tables& tables_;
  ShapedProgram shape_;
  bool reads_host_memory_;
  Workspace shards_, triggers_, headers_, dfa_cells_, nfa_words_;
  Workspace text_, bounds_, results_, jobs_, sets_;
  Haystack haystack_;
  uint32_t gave_up_ = 0;
  std::vector<uint32_t> settled_;
};

}  // namespace kiln::scan
