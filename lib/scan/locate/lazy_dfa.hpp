#pragma once

#include <string>
#include <unordered_map>
#include <variant>

#include "core/control.hpp"
#include "scan/locate/regex.hpp"

namespace kiln::impl::scan {

// A DFA whose states are made as a text reaches them. It serves one thread at a time.
//
// Forwards, a match may start anywhere, and the first one found ends all that are less preferred,
// so the last end that it reports is that of RE2's match. Backwards, it reports every start.
class LazyDfa {
 public:
  // A state is the offset of its row. The low bits say more about the move that led to it.
  using State = uint32_t;
  static constexpr State kHasMatched = 1;  // A match ended before the symbol.
  static constexpr State kIsDead = 2;
  static constexpr State kIsIdle = 4;  // No attempt is under way, and none has matched.
  // The match began right where the walk was last idle, so no walk back is needed.
  static constexpr State kMatchedFromIdle = 8;

  LazyDfa(const Node& pattern, Direction direction, Encoding encoding);
  LazyDfa(const LazyDfa&) = delete;
  LazyDfa& operator=(const LazyDfa&) = delete;

  // `behind` is the symbol on the side that the walk will not read.
  State Start(uint32_t behind) {
    const State known = starts_[KindOf(behind)];
    return known != kUnknown ? known : MakeStart(KindOf(behind));
  }
  // The start of a walk that may be anywhere within a match.
  State StartWithin();

  // Earlier states are void afterwards.
  State Next(State state, uint32_t symbol, const Control& control) {
    // Each step waits for the last, so the column is found beside it.
    const State* const column = cells_.data() + class_of_[symbol];
    const State known = column[state & ~kFlags];
    return known != kUnknown ? known : MakeNext(state, symbol, control);
  }

  [[nodiscard]] const Regex& regex() const { return regex_; }
  [[nodiscard]] size_t memory() const { return memory_; }

 private:
  static constexpr State kFlags = 15;
  static constexpr State kUnknown = ~State{0};

  // The first element has the kind of the symbol behind, kMayStart, and the count of the threads
  // that began where the walk was last idle. The others are the instructions where threads go on,
  // the preferred first. A string needs no hash of our own.
  using Threads = std::u32string;
  static constexpr char32_t kMayStart = kKindCount;
  static constexpr char32_t kOneFromIdle = 2 * kMayStart;

  State MakeStart(Kind behind);
  State MakeNext(State state, uint32_t symbol, const Control& control);
  State StateOf(const Threads& threads);
  void Forget();

  Regex regex_;
  bool is_forward_;
  Encoding encoding_;
  Closure<std::monostate> closure_{regex_};
  std::array<uint16_t, kEdge + 1> class_of_{};
  size_t row_size_;

  std::vector<State> cells_;
  std::unordered_map<Threads, State> states_;
  std::vector<const Threads*> threads_of_row_;
  std::array<State, kKindCount + 1> starts_{};  // The last is StartWithin's.
  Threads next_;
  size_t memory_ = 0;
};

}  // namespace kiln::impl::scan
