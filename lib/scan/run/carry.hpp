#pragma once

#include "scan/run/derived.hpp"
#include "scan/run/jobs.hpp"

namespace kiln::impl::scan {

// Carries open matches through a piece of a stream, and finds those that it leaves open.
class Carry {
 public:
  Carry(Kernels& kernels, const Resident& rules, const Source& source);

  // The piece is the kernels' haystack, and has been filtered. `open` is empty, or has the rules
  // that the walks did not decide.
  void Through(uint32_t size, Kernels::Edges edges, std::span<const uint32_t> open,
               StreamState& state);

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
  Kernels::Edges edges_;
};

}  // namespace kiln::impl::scan
