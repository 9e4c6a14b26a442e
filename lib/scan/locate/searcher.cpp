#include "scan/locate/searcher.hpp"

#include "core/sizes.hpp"

namespace kiln::impl::scan {

Searcher::Searcher(const Node& pattern, Encoding encoding)
    : forward_(pattern, Direction::kForward, encoding),
      backward_(pattern, Direction::kBackward, encoding) {
  Symbols bytes;
  for (const Symbols& set : forward_.regex().sets) bytes |= set;
  if (encoding == Encoding::kUtf8 && bytes.Has(kStrayByte)) bytes |= kHighBytes;
  bytes.ForEach([&](uint32_t byte) { alphabet_.at(byte) = true; });
}

void Searcher::WalkForward(Walk& walk, const Text& text, size_t limit, const Control& control) {
  const size_t stop = text.size() + (text.has_end ? 1 : 0);
  LazyDfa::State state = walk.state;
  LazyDfa::State matching = 0;
  size_t at = walk.at;
  uint64_t idle = kNowhere;
  uint64_t matched = kNowhere;
  // These are choices and not branches, since a text makes them unpredictable.
  while (at < stop) {
    idle = (state & LazyDfa::kIsIdle) != 0 ? at : idle;
    state = forward_.Next(state, text.SymbolAt(at), control);
    matched = (state & LazyDfa::kHasMatched) != 0 ? at : matched;
    matching = (state & LazyDfa::kHasMatched) != 0 ? state : matching;
    ++at;
    if ((state & (at > limit ? LazyDfa::kIsDead | LazyDfa::kIsIdle : LazyDfa::kIsDead)) != 0) break;
  }
  walk = {state, at, matched, (matching & LazyDfa::kMatchedFromIdle) != 0 ? idle : kNowhere};
}

void Searcher::WalkBack(Walk& walk, const Text& text, size_t lowest, const Control& control) {
  auto [state, at, matched, start] = walk;
  for (;; --at) {
    state = backward_.Next(state, text.SymbolBefore(at), control);
    if ((state & LazyDfa::kHasMatched) != 0) matched = at;
    if ((state & LazyDfa::kIsDead) != 0 || at == lowest) break;
  }
  walk = {state, at, matched};
}

Walk Searcher::WalkFromEnd(const Text& text, size_t lowest, const Control& control) {
  if (lowest >= text.size()) return {LazyDfa::kIsDead, lowest, lowest};
  Walk walk{backward_.StartWithin(), text.size()};
  WalkBack(walk, text, lowest, control);
  return walk;
}

// This is Pike's machine. Threads share their slots until one of them saves.
std::vector<uint64_t> Searcher::Groups(const Text& text, size_t start, size_t end) const {
  using Slots = std::shared_ptr<const std::vector<uint64_t>>;
  const Regex& regex = forward_.regex();
  std::vector<uint64_t> found{start, end};
  found.resize(2 * size_t{1 + regex.groups}, kNowhere);
  Closure<Slots> closure(regex);
  std::vector<std::pair<uint32_t, Slots>> threads{
      {regex.start, std::make_shared<std::vector<uint64_t>>(found)}};
  std::vector<std::pair<uint32_t, Slots>> next;
  for (size_t at = start; at <= end && regex.groups != 0; ++at) {
    const uint32_t symbol = text.SymbolAt(at);
    const auto save = [&](uint32_t slot, const Slots& before) -> Slots {
      auto after = std::make_shared<std::vector<uint64_t>>(*before);
      (*after)[slot] = at;
      return after;
    };
    const auto reach = [&](const Instruction& instruction, const Slots& slots) {
      if (instruction.op == Instruction::Op::kMatch) {
        if (at == end) found = *slots;
      } else if (regex.sets[instruction.argument].Has(symbol)) {
        next.emplace_back(instruction.next, slots);
      }
      return true;
    };
    closure.MoveBetween(KindOf(text.SymbolBefore(at)), KindOf(symbol));
    for (auto& [from, slots] : threads) closure.Follow(from, std::move(slots), save, reach);
    threads.swap(next);
    next.clear();
  }
  return found;
}

std::shared_ptr<Searcher> Searchers::Borrow(uint32_t rule) {
  const auto give_back = [this, rule](Searcher* used) {
    Keep(rule, std::unique_ptr<Searcher>(used));
  };
  std::unique_lock lock(mutex_);
  if (auto kept = idle_.extract(rule)) {
    memory_ -= kept.mapped()->memory();
    lock.unlock();
    return {kept.mapped().release(), give_back};
  }
  lock.unlock();
  return {new Searcher(Parse(source_.patterns[rule], source_.encoding, Purpose::kSpans),
                       source_.encoding),
          give_back};
}

void Searchers::Keep(uint32_t rule, std::unique_ptr<Searcher> searcher) noexcept try {
  constexpr size_t kMostMemory = 256 * kMiB;
  const size_t more = searcher->memory();
  const std::scoped_lock lock(mutex_);
  if (memory_ + more > kMostMemory) return;
  idle_.emplace(rule, std::move(searcher));
  memory_ += more;
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is made again if needed.
}

}  // namespace kiln::impl::scan
