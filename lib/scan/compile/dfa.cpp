#include "scan/compile/tables.hpp"

#include <queue>
#include <string>
#include <unordered_map>
#include <utility>

#include "scan/compile/text_kinds.hpp"

namespace kiln::impl::scan {
namespace {

// The positions that may take the next symbol, in order. A string needs no hash of our own.
using Positions = std::u32string;

// The subset construction, likeliest state first. States are numbered as they are found, from
// kFirstState, and many are found that never get a row.
class Subsets {
 public:
  Subsets(const Automaton& automaton, const SymbolClasses& classes)
      : automaton_(automaton), classes_(classes), shares_(classes.size()), next_(classes.size()) {
    states_.reserve(kFirstState + automaton.size());
    states_.resize(kFirstState);
    moves_.reserve(automaton.size() * classes.size());
    for (size_t c = 0; c < classes.size(); ++c) {
      const Shares shares = SharesOf(classes.members[c]);
      shares_[c] = 1e-4F + shares[kProse] + (0.1F * (shares[kCapitals] + shares[kHex]));
    }
  }

  uint32_t NumberOf(const Positions& positions) {
    if (positions.empty()) return kRejected;
    const auto [entry, is_new] = numbers_.try_emplace(positions, states_.size());
    if (is_new) states_.push_back({.positions = &entry->first});
    return entry->second;
  }

  // Puts a state in line for a row, by the chance that a walk gets there.
  void Offer(uint32_t number, float chance) {
    State& state = states_[number];
    if (number < kFirstState || state.row != kNoRow || chance <= state.chance) return;
    state.chance = chance;
    waiting_.emplace(chance, number);
  }

  void AddRows(uint64_t most_rows, uint64_t most_work) {
    // Below this, a row takes longer to make than it would ever save.
    constexpr float kLeastChance = 1e-5F;
    uint16_t rows = 0;
    while (!waiting_.empty() && rows < most_rows && work_ < most_work) {
      const auto [chance, number] = waiting_.top();
      waiting_.pop();
      if (chance < kLeastChance) return;
      if (states_[number].row != kNoRow) continue;
      states_[number].row = rows++;
      AddMoves(*states_[number].positions, chance);
    }
  }

  [[nodiscard]] uint16_t IdOf(uint32_t number, size_t first_id) const {
    if (number < kFirstState) return static_cast<uint16_t>(number);
    const uint16_t row = states_[number].row;
    return static_cast<uint16_t>(row == kNoRow ? size_t{kGaveUp} : first_id + row);
  }

  // Returns the numbers of the states that the moves lead to, row by row.
  [[nodiscard]] const std::vector<uint32_t>& moves() const { return moves_; }

 private:
  static constexpr uint16_t kNoRow = 0xffff;

  struct State {
    const Positions* positions = nullptr;
    float chance = 0;
    float share = 0;  // While a row is made, the share of bytes that lead here.
    uint16_t row = kNoRow;
  };

  void AddMoves(const Positions& from, float chance) {
    moves_.resize(moves_.size() + next_.size(), kRejected);
    const std::span row = std::span(moves_).last(next_.size());
    for (const uint32_t p : from) {
      const std::span<const uint32_t> follow = automaton_.follow[p];
      for (const uint16_t c : classes_.Of(automaton_.positions[p])) {
        if (automaton_.positions[p].last) row[c] = kAccepted;
        for (const uint32_t q : follow) next_[c].push_back(q);
        work_ += 1 + follow.size();
      }
    }
    for (size_t c = 0; c < row.size(); ++c) {
      Positions& next = next_[c];
      if (row[c] == kAccepted) next.clear();
      if (next.empty()) continue;
      // A class such as \w makes many columns alike.
      if (next != latest_) {
        latest_ = next;
        std::ranges::sort(next);
        next.erase(std::ranges::unique(next).begin(), next.end());
        latest_number_ = NumberOf(next);
      }
      row[c] = latest_number_;
      next.clear();
    }
    OfferSuccessors(row, chance);
  }

  // Chances assume that the walk goes on, so a state's only successor is as likely as the state.
  void OfferSuccessors(std::span<const uint32_t> row, float chance) {
    float going_on = 0;
    for (size_t c = 0; c < row.size(); ++c) {
      if (row[c] < kFirstState) continue;
      // Several classes may lead to one state.
      states_[row[c]].share += shares_[c];
      going_on += shares_[c];
    }
    for (const uint32_t number : row) {
      if (number < kFirstState || states_[number].share == 0) continue;
      const float share = std::exchange(states_[number].share, 0);
      Offer(number, chance * share / going_on);
    }
  }

  const Automaton& automaton_;
  const SymbolClasses& classes_;
  std::vector<float> shares_;
  std::vector<Positions> next_;  // While a row is made, each class's next positions.
  Positions latest_;
  uint32_t latest_number_ = kRejected;
  std::unordered_map<Positions, uint32_t> numbers_;
  std::vector<State> states_;
  std::priority_queue<std::pair<float, uint32_t>> waiting_;
  std::vector<uint32_t> moves_;
  uint64_t work_ = 0;
};

}  // namespace

std::vector<uint16_t> AddDfa(std::vector<uint16_t>& cells, const Automaton& automaton,
                             const SymbolClasses& classes,
                             std::span<const std::span<const uint32_t>> starts,
                             uint64_t most_cells) {
  // Two DFAs must fit in 16-bit ids. Large states cost time, so work is limited too.
  constexpr uint64_t kMaxRows = 32'000;
  constexpr uint64_t kWorkPerCell = 16;
  const size_t columns = classes.size();
  if (cells.empty()) cells.resize(kFirstState * columns, kRejected);
  const size_t first_id = cells.size() / columns;
  Subsets subsets(automaton, classes);
  std::vector<uint32_t> numbers;
  for (const std::span<const uint32_t> start : starts) {
    numbers.push_back(subsets.NumberOf({start.begin(), start.end()}));
    subsets.Offer(numbers.back(), 1);
  }
  subsets.AddRows(std::min(kMaxRows, most_cells / columns), kWorkPerCell * most_cells);
  cells.reserve(cells.size() + subsets.moves().size());
  for (const uint32_t number : subsets.moves()) cells.push_back(subsets.IdOf(number, first_id));
  std::vector<uint16_t> ids(numbers.size());
  std::ranges::transform(numbers, ids.begin(),
                         [&](uint32_t n) { return subsets.IdOf(n, first_id); });
  return ids;
}

}  // namespace kiln::impl::scan
