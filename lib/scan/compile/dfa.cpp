#include "scan/compile/dfa.hpp"

#include <string>
#include <unordered_map>
#include <utility>

namespace kiln::scan {
namespace {

// A state is the positions that may take the next symbol, in order. A string hashes by itself.
using State = std::u32string;

class Subsets {
 public:
  Subsets(const Automaton& automaton, uint64_t first_id, uint64_t most_states, uint64_t most_work)
      : automaton_(automaton),
        first_id_(first_id),
        most_states_(most_states),
        work_left_(static_cast<int64_t>(most_work)),
        added_in_(automaton.size()) {}

  uint16_t IdOf(const State& state) {
    if (state.empty()) return kRejected;
    if (const auto known = ids_.find(state); known != ids_.end()) return known->second;
    if (states_.size() == most_states_ || work_left_ < 0) return kGaveUp;
    const auto entry = ids_.emplace(state, first_id_ + states_.size()).first;
    states_.push_back(&entry->first);
    return entry->second;
  }

  uint16_t Move(size_t from, uint32_t symbol) {
    if (work_left_ < 0) return kGaveUp;
    next_.clear();
    ++move_;
    for (const uint32_t p : *states_[from]) {
      --work_left_;
      if (!automaton_.symbols(p).Has(symbol)) continue;
      if (automaton_.positions[p].last) return kAccepted;
      for (const uint32_t q : automaton_.follow[p]) {
        --work_left_;
        if (std::exchange(added_in_[q], move_) != move_) next_.push_back(q);
      }
    }
    std::ranges::sort(next_);
    return IdOf(next_);
  }

  [[nodiscard]] size_t size() const { return states_.size(); }

 private:
  const Automaton& automaton_;
  uint64_t first_id_;
  uint64_t most_states_;
  int64_t work_left_;
  std::unordered_map<State, uint16_t> ids_;
  std::vector<const State*> states_;
  std::vector<uint64_t> added_in_;
  uint64_t move_ = 0;
  State next_;
};

}  // namespace

std::vector<uint16_t> Dfa::Add(const Automaton& automaton, const SymbolClasses& classes,
                               std::span<const std::span<const uint32_t>> starts,
                               uint64_t most_cells) {
  // Two DFAs must fit in 16-bit ids. Large states cost time, so work is limited too.
  constexpr uint64_t kMaxStates = 32'000;
  constexpr uint64_t kWorkPerCell = 32;
  const size_t columns = classes.examples.size();
  Subsets subsets(automaton, kFirstState + (cells.size() / columns),
                  std::min(kMaxStates, most_cells / columns), kWorkPerCell * most_cells);
  std::vector<uint16_t> ids;
  for (const std::span<const uint32_t> start : starts)
    ids.push_back(subsets.IdOf({start.begin(), start.end()}));
  for (size_t state = 0; state < subsets.size(); ++state) {
    for (const uint32_t symbol : classes.examples) cells.push_back(subsets.Move(state, symbol));
  }
  return ids;
}

}  // namespace kiln::scan
