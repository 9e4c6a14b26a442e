#pragma once

#include <optional>

#include "scan/run/kernels.hpp"
#include "scan/run/known_regions.hpp"

namespace kiln::impl::scan {

class DeviceKernels final : public Kernels {
 public:
  explicit DeviceKernels(Context& context);

  void Prepare(Resident& rules) override;
  std::shared_ptr<DeviceMemory> SetHaystack(const MemoryView& haystack,
                                            const Control& control) override;
  std::vector<Mark> Find(Resident& rules, const Query& query,
                         std::span<const uint32_t> rounds) override;
  void Simulate(const Resident& rules, std::vector<Job>& jobs,
                std::vector<uint64_t>& sets) override;
  [[nodiscard]] int32_t segment_bytes() const override;

 private:
  // What all launches of one search share.
  struct Pass {
    const Resident& rules;
    const Query& query;
    bool sifts;  // Whether its first round takes `sift` and `confirm`, in place of `find`.
    uint64_t launch_bytes = 0;
    uint32_t launches = 0;
    uint32_t most_marks = 0;
    uint32_t round = 0;
  };

  void Keep(Resident& rules);
  [[nodiscard]] Workspace::Placement placement() const;
  // Starts the haystack on its way to the device, unless it is so already.
  void SendHaystack(const std::function<void(uint64_t sent)>& meanwhile = nullptr);
  // Times both ways of the GPU shape on the start of the haystack.
  bool IsSiftingFaster(const Resident& rules, const Query& query);
  std::vector<Mark> RunPass(Pass pass, std::span<const uint32_t> rounds);
  // Returns those of the launches that have left tiles for another round.
  std::vector<uint32_t> RunRound(const Pass& pass, std::span<const uint32_t> launches);
  void Launch(const Pass& pass, uint32_t launch);
  void CollectMarks(const Pass& pass, std::vector<Mark>& marks);
  [[nodiscard]] uint32_t FuelFor(std::span<const Job> jobs) const;

  Queue& queue_;
  LoadedProgram kernels_;
  bool reads_host_memory_;
  uint64_t launch_steps_;  // The most work that a launch takes on.
  std::unique_ptr<const KnownRegions> known_;
  Workspace known_on_device_, text_, bounds_, notes_, results_, marks_, candidates_, walks_, jobs_,
      sets_;
  MemoryView haystack_;
  std::span<const std::byte> unsent_;  // The haystack, if it is still to be uploaded.
  uint64_t turns_ = 0;                 // Chooses the known text of each launch.
  uint64_t passes_ = 0;
  uint32_t marks_needed_ = 0;  // The room for marks, if the usual has been too little.
  std::optional<bool> sifts_;  // The GPU shape's faster way, once both have been timed.
  std::vector<uint32_t> read_back_;
};

}  // namespace kiln::impl::scan
