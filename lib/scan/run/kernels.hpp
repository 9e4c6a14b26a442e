#pragma once

#include "runtime/family.hpp"
#include "runtime/workspace.hpp"
#include "scan/engine.hpp"

namespace kiln::scan {

// The two kernels, with a set of rules resident beside them.
class Kernels {
 public:
  Kernels(Context& context, const Tables& tables);

  // What the calls below read. Host memory must outlive the returned object.
  [[nodiscard]] std::shared_ptr<DeviceMemory> SetHaystack(const MemoryView& haystack);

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
  void KeepTables();
  // Null where the device cannot read host memory in place.
  std::shared_ptr<DeviceMemory> InPlace(std::span<const std::byte> bytes);
  // Makes sure that the haystack is on its way to the device, as far as this byte.
  void SendUpTo(uint64_t end);
  void LaunchFind(const DeviceMemory& device_bounds, uint32_t regions, Edges edges,
                  uint32_t row_words, uint32_t launches);
  void RunSimulate(std::span<Job> jobs, std::span<uint64_t> sets);

  Queue& queue_;
  const Tables& tables_;
  LoadedProgram kernels_;
  bool reads_host_memory_;
  std::vector<Shard> arranged_shards_;  // In the order of bits that the shape wants.
  Plant arranged_plant_;
  Workspace shards_, triggers_, headers_, dfa_cells_, nfa_words_, plant_;
  Workspace text_, bounds_, results_, jobs_, sets_;
  MemoryView haystack_;
  std::span<const std::byte> unsent_;  // Its tail, in the host's memory.
  uint64_t launch_bytes_ = 0;
  uint64_t batches_ = 0;
  std::vector<uint32_t> read_back_;
  std::vector<uint32_t> settled_;
};

}  // namespace kiln::scan
