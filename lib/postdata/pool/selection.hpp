#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kiln::impl::postdata {

// A sequence of label positions, which may be far too long to list.
class Selection {
 public:
  explicit Selection(uint64_t seed = 0) : seed_(seed) {}

  void AddRun(uint64_t first, uint64_t count) { AddSample(first, count, count); }
  // Adds one random position from each of `samples` equal parts of the run. So they ascend, and one
  // is sure to land in any damage that spans two parts.
  void AddSample(uint64_t first, uint64_t count, uint64_t samples);

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] std::vector<uint64_t> Positions(uint64_t offset, uint64_t count) const;
  void Fill(uint64_t offset, std::span<uint64_t> positions) const;

 private:
  struct Run {
    uint64_t offset;
    uint64_t first;
    uint64_t count;
    uint64_t samples;
  };

  [[nodiscard]] uint64_t Position(const Run& run, uint64_t sample) const;

  uint64_t seed_;
  uint64_t size_ = 0;
  std::vector<Run> runs_;
};

}  // namespace kiln::impl::postdata
