#include "scan/compile/tables.hpp"

#include <atomic>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "scan/compile/buckets.hpp"
#include "scan/compile/dfa.hpp"
#include "scan/compile/nfa.hpp"
#include "scan/compile/triggers.hpp"
#include "scan/limits.hpp"

namespace kiln::scan {
namespace {

// One rule's share of the tables.
struct RuleTables {
  RuleHeader header{};
  Dfa dfa;
  std::vector<uint64_t> nfa_words;
  std::vector<std::pair<Window, Trigger>> triggers;
};

Trigger TriggerFor(const Window& window, uint32_t rule, uint16_t forward, uint16_t backward) {
  Trigger trigger{.mask = 0, .value = 0, .rule = rule, .forward = forward, .backward = backward};
  for (size_t place = 0; place < window.size(); ++place) {
    uint64_t always = 0xff;
    uint64_t ever = 0;
    for (uint32_t byte = 0; byte < 256; ++byte) {
      if (!window[place].Has(byte)) continue;
      always &= byte;
      ever |= byte;
    }
    trigger.mask |= (0xff ^ always ^ ever) << (8 * place);
    trigger.value |= always << (8 * place);
  }
  return trigger;
}

std::array<uint8_t, 256> LeadOf(const Automaton& automaton, std::span<const Window> windows) {
  Window start;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    // A match that starts with the edge is never skipped.
    if (automaton.positions[p].first && !automaton.symbols(p).Has(kEdge))
      start = start | windows[p];
  }
  std::array<uint8_t, 256> lead{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    for (size_t place = 0; place < start.size(); ++place) {
      if (start[place].Has(byte)) lead[byte] |= static_cast<uint8_t>(1U << place);
    }
  }
  return lead;
}

RuleTables TablesOf(const Automaton& automaton, uint32_t rule, uint64_t share_of_cells) {
  const SymbolClasses classes(automaton);
  // Enough for a list of words, which needs a state for each position.
  constexpr uint64_t kUsualCells = uint64_t{1} << 18;
  const uint64_t most_cells =
      std::min(share_of_cells, kUsualCells + (automaton.size() * classes.examples.size()));
  const std::vector<Window> windows = WindowsOf(automaton);
  const std::vector<uint32_t> chosen = ChooseTriggers(automaton, windows);
  const Automaton reversed = automaton.Reversed();
  std::vector<std::span<const uint32_t>> at_trigger;
  std::vector<std::span<const uint32_t>> before_trigger;
  for (const uint32_t& p : chosen) {
    at_trigger.emplace_back(&p, 1);
    before_trigger.push_back(reversed.follow[p]);
  }
  RuleTables tables;
  const std::vector<uint16_t> forward = tables.dfa.Add(automaton, classes, at_trigger, most_cells);
  const std::vector<uint16_t> backward =
      tables.dfa.Add(reversed, classes, before_trigger, most_cells);
  for (size_t i = 0; i < chosen.size(); ++i) {
    const Window& window = windows[chosen[i]];
    const uint16_t back = automaton.positions[chosen[i]].first ? uint16_t{kAccepted} : backward[i];
    tables.triggers.emplace_back(window, TriggerFor(window, rule, forward[i], back));
  }
  tables.nfa_words = NfaWords(automaton, classes);
  std::ranges::copy(classes.of_byte, tables.header.class_of);
  std::ranges::copy(LeadOf(automaton, windows), tables.header.lead);
  tables.header.classes = static_cast<uint32_t>(classes.examples.size());
  tables.header.words = SetWords(automaton);
  return tables;
}

// Orders the triggers by bucket. `offset` is the index of the first among all.
Shard ShardOf(std::span<const std::pair<Window, Trigger>> given, size_t offset,
              std::span<Trigger> ordered) {
  std::vector<Window> windows(given.size());
  std::ranges::transform(given, windows.begin(), [](const auto& entry) { return entry.first; });
  std::vector<Bucket> buckets = FillBuckets(windows, kBuckets);
  buckets.resize(kBuckets);
  Shard shard{};
  size_t next = offset;
  for (size_t b = 0; b < kBuckets; ++b) {
    shard.first_trigger[b] = static_cast<uint32_t>(next);
    for (const uint32_t member : buckets[b].members) ordered[next++] = given[member].second;
    for (size_t place = 0; place < kPlaces; ++place) {
      for (uint32_t byte = 0; byte < 256; ++byte) {
        if (buckets[b].window[place].Has(byte))
          shard.allowed[(256 * place) + byte] |= uint64_t{1} << b;
      }
    }
  }
  shard.first_trigger[kBuckets] = static_cast<uint32_t>(next);
  return shard;
}

template <typename T>
uint32_t MoveInto(std::vector<T>& all, std::vector<T> more) {
  const auto offset = static_cast<uint32_t>(all.size());
  all.insert(all.end(), more.begin(), more.end());
  return offset;
}

}  // namespace

Tables::Tables(std::span<const Automaton> automata)
    : in_every_region(RowWords(automata.size())), in_empty_region(in_every_region) {
  // A smaller DFA is as exact, and only gives up sooner.
  constexpr uint64_t kCellsInAll = uint64_t{1} << 26;
  std::vector<RuleTables> rules(automata.size());
  std::atomic<uint64_t> trigger_count = 0;
  ParallelFor(rules.size(), 1, [&](uint64_t rule) {
    rules[rule] = TablesOf(automata[rule], static_cast<uint32_t>(rule), kCellsInAll / rules.size());
    trigger_count += rules[rule].triggers.size();
    if (trigger_count > kMaxTriggersInAll) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "together the patterns exceed the limit of {} alternatives to look for; split the set",
           kMaxTriggersInAll);
    }
  });

  std::vector<std::pair<Window, Trigger>> all;
  for (size_t rule = 0; rule < rules.size(); ++rule) {
    RuleHeader& header = headers.emplace_back(rules[rule].header);
    header.dfa = MoveInto(dfa_cells, std::move(rules[rule].dfa.cells));
    header.nfa = MoveInto(nfa_words, std::move(rules[rule].nfa_words));
    MoveInto(all, std::move(rules[rule].triggers));
    if (automata[rule].MatchesEverything()) SetBit(in_every_region, rule);
    if (automata[rule].MatchesEmptyRegion()) SetBit(in_empty_region, rule);
  }

  // Fuller buckets cost more in false hits than another pass does. Sorting puts like windows in
  // one shard, where they can share a bucket.
  constexpr uint64_t kTriggersInShard = 512;
  std::ranges::stable_sort(all, {}, [](const auto& entry) -> const Window& { return entry.first; });
  shards.resize(DivideUp(all.size(), kTriggersInShard));
  triggers.resize(all.size());
  ParallelFor(shards.size(), 1, [&](uint64_t shard) {
    const size_t begin = all.size() * shard / shards.size();
    const size_t end = all.size() * (shard + 1) / shards.size();
    shards[shard] = ShardOf(std::span(all).subspan(begin, end - begin), begin, triggers);
  });
}

}  // namespace kiln::scan
