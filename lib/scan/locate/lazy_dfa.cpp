#include "scan/locate/lazy_dfa.hpp"

#include <algorithm>
#include <numeric>

#include "core/sizes.hpp"

namespace kiln::impl::scan {

LazyDfa::LazyDfa(const Node& pattern, Direction direction, Encoding encoding)
    : regex_(pattern, direction),
      is_forward_(direction == Direction::kForward),
      encoding_(encoding) {
  std::vector classes(kSymbolsOfKind.begin(), kSymbolsOfKind.end());
  SplitClasses(classes, kContinuationBytes);
  for (const Symbols& set : regex_.sets) SplitClasses(classes, set);
  for (size_t c = 0; c < classes.size(); ++c) {
    classes[c].ForEach([&](uint32_t symbol) { class_of_[symbol] = static_cast<uint16_t>(c); });
  }
  row_size_ = RoundUp(classes.size(), kFlags + 1);
  Forget();
}

void LazyDfa::Forget() {
  cells_.clear();
  states_.clear();
  threads_of_row_.clear();
  starts_.fill(kUnknown);
  memory_ = sizeof *this + (regex_.code.size() * (sizeof(Instruction) + sizeof(uint64_t)));
}

LazyDfa::State LazyDfa::StateOf(const Threads& threads) {
  const auto [entry, is_new] = states_.try_emplace(threads, cells_.size());
  if (is_new) {
    constexpr size_t kOverhead = 100;
    cells_.resize(cells_.size() + row_size_, kUnknown);
    threads_of_row_.push_back(&entry->first);
    memory_ += kOverhead + (sizeof(State) * (row_size_ + threads.size()));
  }
  if (threads.size() > 1) return entry->second;
  return entry->second | ((threads.front() & kMayStart) != 0 ? kIsIdle : kIsDead);
}

LazyDfa::State LazyDfa::MakeStart(Kind behind) {
  starts_[behind] =
      StateOf(is_forward_ ? Threads{behind | kMayStart} : Threads{behind, regex_.start});
  return starts_[behind];
}

LazyDfa::State LazyDfa::StartWithin() {
  if (starts_.back() == kUnknown) {
    Threads threads(1 + regex_.code.size(), kOtherKind);
    std::iota(threads.begin() + 1, threads.end(), 0);
    starts_.back() = StateOf(threads);
  }
  return starts_.back();
}

// Assertions need the symbols on both sides, so a thread passes them only when the next one comes.
LazyDfa::State LazyDfa::MakeNext(State state, uint32_t symbol, const Control& control) {
  control.ThrowIfCancelled();
  const Threads& threads = *threads_of_row_[state / row_size_];
  const auto behind = static_cast<Kind>(threads.front() % kKindCount);
  const Kind ahead = KindOf(symbol);
  closure_.MoveBetween(is_forward_ ? behind : ahead, is_forward_ ? ahead : behind);
  const bool may_end =
      !is_forward_ || encoding_ == Encoding::kBytes || !kContinuationBytes.Has(symbol);
  bool has_matched = false;
  next_.assign(1, ahead);
  const auto follow = [&](uint32_t from) {
    const auto save = [](uint32_t /*slot*/, std::monostate none) { return none; };
    return closure_.Follow(from, {}, save, [&](const Instruction& at, std::monostate /*none*/) {
      if (at.op == Instruction::Op::kMatch) has_matched = may_end;
      if (at.op == Instruction::Op::kTake && regex_.sets[at.argument].Has(symbol))
        next_.push_back(at.next);
      return !has_matched || !is_forward_;
    });
  };
  // Threads are in order of their starts, so those from the idle place come first.
  const bool may_start = (threads.front() & kMayStart) != 0;
  const bool is_idle = threads.size() == 1 && may_start;
  const auto later = threads.begin() + 1 + (threads.front() / kOneFromIdle);
  const bool goes_on =
      is_idle ? follow(regex_.start) : std::all_of(threads.begin() + 1, later, follow);
  const State from_idle = has_matched ? kMatchedFromIdle : 0;
  next_.front() += static_cast<char32_t>(next_.size() - 1) * kOneFromIdle;
  if (goes_on && std::all_of(later, threads.end(), follow) && may_start &&
      (is_idle || follow(regex_.start))) {
    next_.front() |= kMayStart;
  }
  // Backwards the order does not matter, and so should not make more states.
  if (!is_forward_) {
    std::sort(next_.begin() + 1, next_.end());
    next_.erase(std::unique(next_.begin() + 1, next_.end()), next_.end());
  }

  // A long repeat needs a state for each count, with up to as many threads.
  const uint64_t for_repeats = uint64_t{regex_.code.size()} * regex_.code.size() * sizeof(char32_t);
  const bool is_full = memory_ > std::clamp(for_repeats, 16 * kMiB, 256 * kMiB);
  if (is_full) Forget();
  const State next = StateOf(next_) | (has_matched ? kHasMatched : 0) | from_idle;
  if (!is_full) cells_[(state & ~kFlags) + class_of_[symbol]] = next;
  return next;
}

}  // namespace kiln::impl::scan
