#pragma once

#include <deque>

#include "post/checks/checked_engine.hpp"

namespace kiln::impl::post {

// A known wave takes one wave's time, and about two with a GPU's memory test.
inline constexpr uint64_t kWavesInStretch = 128;

// The state of one call of Advance.
class CheckedEngine::Stretch {
 public:
  Stretch(CheckedEngine& owner, const Request& request, const Control& control, Outcome& outcome);

  // Returns what Advance does.
  double Run();

 private:
  // One batch on the device.
  struct Pass {
    // kTwinned has its labels twice, the second time in reverse order, and so in other lanes.
    enum class Role : uint8_t { kDeliver, kTwinned, kFirstOfTwo, kSecondOfTwo, kKnownWave };
    Role role;
    std::vector<uint64_t> positions;
  };

  [[nodiscard]] bool SuitsTwins() const;
  [[nodiscard]] uint64_t Length() const;
  [[nodiscard]] uint64_t Fillers() const;
  [[nodiscard]] uint64_t BatchLabels() const;
  [[nodiscard]] std::vector<uint64_t> PositionsFrom(uint64_t index, uint64_t count) const;
  [[nodiscard]] std::vector<uint64_t> FirstPassOf(std::vector<uint64_t> positions) const;

  bool AdoptHeadStart();
  void GiveHeadStart();
  void Feed();
  void PlanNext();
  void PlanBatch(std::vector<uint64_t> positions);

  // Returns how long the device took.
  double Collect();
  // Fails unless both lanes of each label agree, and then drops the second.
  void CompareTwins(Pass& pass, std::vector<Hash>& hashes);
  void CompareOpinions(std::span<const uint64_t> positions, std::span<const Hash> hashes) const;
  // The index of a hash that improves on the solution so far, or hashes.size().
  [[nodiscard]] size_t FindSolution(std::span<const Hash> hashes) const;
  void Deliver(std::span<const uint64_t> positions, std::span<const Hash> hashes);

  CheckedEngine& owner_;
  const Request& request_;
  const Control& control_;
  Outcome& outcome_;
  const uint64_t wave_;
  const bool uses_twins_;
  uint64_t next_;
  uint64_t end_;
  uint64_t lanes_unchecked_ = 0;
  std::deque<Pass> planned_;
  std::deque<Pass> in_flight_;
  std::vector<Hash> first_opinion_;
  Stopwatch busy_;
  double fastest_ = 0;
};

}  // namespace kiln::impl::post
