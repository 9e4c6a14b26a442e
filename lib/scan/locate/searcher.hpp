#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "scan/compile/rules.hpp"
#include "scan/locate/lazy_dfa.hpp"
#include "scan/text.hpp"

namespace kiln::impl::scan {

inline constexpr uint64_t kNowhere = UINT64_MAX;

// A DFA's walk through a text.
struct Walk {
  [[nodiscard]] bool has_ended() const { return (state & LazyDfa::kIsDead) != 0; }
  [[nodiscard]] bool is_idle() const { return (state & LazyDfa::kIsIdle) != 0; }

  LazyDfa::State state;
  size_t at;
  uint64_t matched = kNowhere;  // The latest end of a match, or backwards its start.
  uint64_t start = kNowhere;    // That match's start, if a walk forwards has seen it.
};

// Finds one pattern's matches, for one thread at a time. As in RE2, a walk forwards finds a match's
// end, and a walk back from there its start.
class Searcher {
 public:
  Searcher(const Node& pattern, Encoding encoding);

  Walk StartAt(const Text& text, size_t at) { return {forward_.Start(text.SymbolBefore(at)), at}; }
  // Goes on until the match is certain, or the text ends, or no match can start up to `limit`.
  void WalkForward(Walk& walk, const Text& text, size_t limit, const Control& control);

  Walk EndAt(const Text& text, size_t at) { return {backward_.Start(text.SymbolAt(at)), at}; }
  // Goes on as long as a match could start earlier, but not beyond `lowest`.
  void WalkBack(Walk& walk, const Text& text, size_t lowest, const Control& control);

  // Returns the start of the match that a walk from `lowest` has found.
  size_t StartOf(const Walk& forward, const Text& text, size_t lowest, const Control& control) {
    if (forward.start != kNowhere) return forward.start;
    Walk walk = EndAt(text, forward.matched);
    WalkBack(walk, text, lowest, control);
    return walk.matched;
  }
  // Walks back to the first place from `lowest` on where a match may have begun that the text cuts
  // short.
  Walk WalkFromEnd(const Text& text, size_t lowest, const Control& control);

  // Returns the start and the end of a match and then of each group, or kNowhere for one that takes
  // no part.
  [[nodiscard]] std::vector<uint64_t> Groups(const Text& text, size_t start, size_t end) const;
  [[nodiscard]] uint32_t group_count() const { return forward_.regex().groups; }

  // No match holds a byte for which this is false.
  [[nodiscard]] bool MayHold(char byte) const { return alphabet_[static_cast<uint8_t>(byte)]; }
  [[nodiscard]] size_t memory() const { return forward_.memory() + backward_.memory(); }

 private:
  LazyDfa forward_, backward_;
  std::array<bool, 256> alphabet_{};
};

// Makes searchers as threads need them, and keeps their states for later texts.
class Searchers {
 public:
  explicit Searchers(const Source& source) : source_(source) {}

  // The searcher comes back when the pointer goes, which must be before this object does.
  std::shared_ptr<Searcher> Borrow(uint32_t rule);

 private:
  void Keep(uint32_t rule, std::unique_ptr<Searcher> searcher) noexcept;

  const Source& source_;
  std::mutex mutex_;
  std::multimap<uint32_t, std::unique_ptr<Searcher>> idle_;
  size_t memory_ = 0;  // That of the idle ones.
};

}  // namespace kiln::impl::scan
