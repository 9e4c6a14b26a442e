#pragma once

#include "runtime/family.hpp"
#include "scan/engine.hpp"
#include "scan/run/resident.hpp"

namespace kiln::scan {

// The two kernels, and the haystack that they read.
class Kernels {
 public:
  explicit Kernels(Context& context);

  // Sends the rules to the device, if they are not there. Find does so too.
  void Keep(Resident& rules);

  // What the calls below read. Host memory must outlive the returned object.
  [[nodiscard]] std::shared_ptr<DeviceMemory> SetHaystack(const MemoryView& haystack);

  // Which of the first region's start and the last one's end are real, in a piece of a stream.
  struct Edges {
    bool start = true;
    bool end = true;
  };

  // A bit for each region and rule.
  struct Bitmaps {
    std::span<uint32_t> presence;
    // The pairs that walks did not decide. Empty if there are none.
    std::vector<uint32_t> open{};
  };

  // Filters and confirms. `skips` is empty, or says for each tile whether to leave it out.
  void Find(Resident& rules, std::span<const uint32_t> bounds, Edges edges, Bitmaps& bitmaps,
            std::span<const uint32_t> skips = {});

  // Runs the jobs to their ends.
  void Simulate(const Resident& rules, std::span<Job> jobs, std::span<uint64_t> sets);

  // How much of a region one job should start matches in.
  [[nodiscard]] int32_t segment_bytes() const;

 private:
  // What all launches of one Find share.
  struct Pass {
    const Resident& rules;
    std::span<const uint32_t> bounds;
    Edges edges;
    uint64_t launch_bytes;
    uint32_t launches;
    uint32_t skips_index;
  };

  // Null where the device cannot read host memory in place.
  std::shared_ptr<DeviceMemory> InPlace(std::span<const std::byte> bytes);
  // Makes sure that the haystack is on its way to the device, as far as this byte.
  void SendUpTo(uint64_t end);
  // Into `read_back_`, whose planted answers it checks.
  void RunPass(Pass pass, size_t bitmap_words, std::span<const uint32_t> skips);
  void LaunchFind(const Pass& pass, const DeviceMemory& device_bounds);
  void RunSimulate(const Resident& rules, std::span<Job> jobs, std::span<uint64_t> sets);

  Queue& queue_;
  LoadedProgram kernels_;
  bool reads_host_memory_;
  std::unique_ptr<const Plant> planted_;
  Workspace plant_, text_, bounds_, results_, walks_, jobs_, sets_;
  MemoryView haystack_;
  std::span<const std::byte> unsent_;  // Its tail, in the host's memory.
  uint64_t batches_ = 0;
  std::vector<uint32_t> read_back_;
};

}  // namespace kiln::scan
