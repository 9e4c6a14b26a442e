#pragma once

#include "scan/run/jobs.hpp"

namespace kiln::impl::scan {

// A set of rules on one provider. Call it with the queue's lock.
//
// The filter and its walks settle nearly everything. What they give up on gets a second pass with
// other triggers, and what is left after that goes to the NFAs' jobs.
class Engine {
 public:
  Engine(Context& context, const std::shared_ptr<const Rules>& rules);

  // Unless it is to locate, each mark is sure, and names only its pair. Rules that the tables have
  // in every or every empty region get none.
  std::vector<Mark> Scan(const MemoryView& haystack, const Query& query, const Control& control);
  // `piece` is in host memory, and cuts no UTF-8 character. The caller sets `begun` afterwards.
  void Continue(const MemoryView& piece, bool is_last, StreamState& state, const Control& control);
  // See Carry.
  std::vector<uint32_t> EnteringLoops(const MemoryView& piece, std::vector<uint32_t> rules,
                                      const Control& control) {
    const auto view = kernels_->SetHaystack(piece, control);
    return carry_.EnteringLoops(static_cast<uint32_t>(piece.size), std::move(rules));
  }

 private:
  // Returns the pairs that are still undecided.
  std::set<Pair> Find(const Query& query, std::vector<Mark>& marks);
  void TrySpares(const Query& query, std::set<Pair>& open, std::vector<Mark>& marks);
  [[nodiscard]] Automaton WithSpareTriggers(uint32_t rule, Automaton automaton) const;

  const Logger& log_;
  std::unique_ptr<Kernels> kernels_;
  Resident rules_;
  std::vector<uint32_t> has_spares_;  // A bit for each rule.
  DerivedRules spares_;
  Carry carry_;
};

}  // namespace kiln::impl::scan
