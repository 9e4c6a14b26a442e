#include "postdata/pool/selection.hpp"

#include <algorithm>

namespace kiln::impl::postdata {
namespace {

// SplitMix64's output function.
uint64_t Scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace

void Selection::AddSample(uint64_t first, uint64_t count, uint64_t samples) {
  if (samples == 0) return;
  runs_.push_back({size_, first, count, samples});
  size_ += samples;
}

std::vector<uint64_t> Selection::Positions(uint64_t offset, uint64_t count) const {
  std::vector<uint64_t> positions(count);
  Fill(offset, positions);
  return positions;
}

void Selection::Fill(uint64_t offset, std::span<uint64_t> positions) const {
  auto run = std::ranges::upper_bound(runs_, offset, {}, &Run::offset) - 1;
  for (uint64_t& position : positions) {
    if (offset == run->offset + run->samples) ++run;
    position = Position(*run, offset++ - run->offset);
  }
}

uint64_t Selection::Position(const Run& run, uint64_t sample) const {
  if (run.samples == run.count) return run.first + sample;
  __extension__ using Wide = unsigned __int128;
  const auto start_of = [&](uint64_t part) {
    return run.first + static_cast<uint64_t>(Wide{part} * run.count / run.samples);
  };
  const uint64_t start = start_of(sample);
  return start + (Scramble(Scramble(seed_) + start) % (start_of(sample + 1) - start));
}

}  // namespace kiln::impl::postdata
