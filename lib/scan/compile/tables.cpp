#include "scan/compile/tables.hpp"

#include "core/parallel.hpp"
#include "scan/compile/triggers.hpp"

namespace kiln::impl::scan {
namespace {

// One rule's share of the tables.
struct RuleTables {
  RuleHeader header{};
  std::vector<uint16_t> dfa_cells;
  std::vector<uint64_t> nfa_words, reversed_nfa_words;
  Triggers triggers;
  Lengths lengths;
};

// Finds the bytes of one class that every match has behind the trigger's window.
void SetRun(Trigger& trigger, const Automaton& automaton, const SymbolClasses& classes) {
  constexpr size_t kLongest = 64;
  constexpr size_t kLeastEnd = size_t{kPlaces} + kLeastRun;
  constexpr size_t kMostPaths = 16;
  std::vector reached{trigger.position};
  Symbols run;
  size_t place = 0;
  for (; place < kPlaces + kLongest && reached.size() <= kMostPaths; ++place) {
    Symbols taken;
    for (const uint32_t p : reached) taken |= automaton.symbols(p);
    if (place >= kPlaces && place < kLeastEnd) run |= taken;
    if ((place != 0 && taken.Has(kEdge)) || (place >= kLeastEnd && (taken | run) != run)) break;
    if (std::ranges::any_of(reached, [&](uint32_t p) { return automaton.positions[p].last; }))
      break;
    reached = automaton.follow.After(reached);
  }
  // A wide class would rule out too little.
  if (place < kLeastEnd || !(run & kAsciiBytes).HasAtMost(70) || classes.size() > 64) return;
  if (run.Has(kStrayByte)) run |= kHighBytes;
  trigger.run_length = static_cast<uint16_t>(place - kPlaces);
  run.ForEach([&](uint32_t byte) { trigger.run_classes |= uint64_t{1} << classes.of_byte[byte]; });
}

void SetLead(RuleHeader& header, const Automaton& automaton, const Windows& windows) {
  Window start;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    // A match that starts with the edge is never skipped.
    if (!automaton.positions[p].first || automaton.symbols(p).Has(kEdge)) continue;
    for (size_t place = 0; place < kPlaces; ++place) start[place] |= windows.Whole(p)[place];
  }
  for (size_t place = 0; place < start.size(); ++place) {
    start[place].ForEach(
        [&](uint32_t byte) { header.lead[byte] |= static_cast<uint8_t>(1U << place); });
  }
}

// Returns, for each chosen position, the DFA's state from which a walk goes on to the match's end.
std::vector<uint16_t> AddForwardWalks(RuleTables& tables, const Automaton& automaton,
                                      const SymbolClasses& classes,
                                      std::span<const uint32_t> chosen, uint64_t most_cells) {
  std::vector<std::span<const uint32_t>> starts;
  starts.reserve(chosen.size());
  for (const uint32_t& p : chosen) {
    starts.push_back(automaton.symbols(p).Has(kEdge) ? automaton.follow[p] : std::span(&p, 1));
  }
  return AddDfa(tables.dfa_cells, automaton, classes, starts, most_cells);
}

// Does the same for the walks back to the match's start, which a first position does not need.
std::vector<uint16_t> AddBackwardWalks(RuleTables& tables, const Automaton& automaton,
                                       const SymbolClasses& classes,
                                       std::span<const uint32_t> chosen, uint64_t most_cells) {
  const auto is_first = [&](uint32_t p) { return automaton.positions[p].first; };
  if (std::ranges::all_of(chosen, is_first)) return std::vector<uint16_t>(chosen.size());
  const Automaton reversed = automaton.Reversed();
  std::vector<std::span<const uint32_t>> starts;
  starts.reserve(chosen.size());
  for (const uint32_t p : chosen) starts.push_back(reversed.follow[automaton.Mirrored(p)]);
  const size_t forward_cells = tables.dfa_cells.size();
  std::vector<uint16_t> states = AddDfa(tables.dfa_cells, reversed, classes, starts, most_cells);
  const std::span added = std::span(tables.dfa_cells).subspan(forward_cells);
  if (std::ranges::count(added, kGaveUp) + std::ranges::count(states, kGaveUp) != 0) {
    tables.reversed_nfa_words = NfaWords(reversed, classes);
  }
  return states;
}

RuleTables TablesOfRule(const Automaton& automaton, uint32_t rule, Encoding encoding,
                        const Odds& odds, uint64_t share_of_cells) {
  RuleTables tables;
  const Windows windows(automaton, encoding);
  const SymbolClasses classes(automaton);
  SetLead(tables.header, automaton, windows);
  std::ranges::copy(classes.of_byte, tables.header.class_of);
  tables.header.classes = static_cast<uint32_t>(classes.size());
  tables.header.positions = automaton.size();
  tables.header.words = SetWords(automaton);
  tables.nfa_words = NfaWords(automaton, classes);
  uint64_t before_first = 0;
  for (const Automaton::Position& position : automaton.positions) {
    if (position.first) before_first = std::max<uint64_t>(before_first, position.lead);
  }
  tables.lengths.before_loops =
      static_cast<uint32_t>(std::min<uint64_t>(before_first + automaton.size(), kUnbounded));

  const auto [chosen, has_spares] = ChooseTriggers(automaton, windows, odds);
  const bool is_spare =
      !std::ranges::all_of(automaton.positions, &Automaton::Position::may_trigger);
  // A list of words needs a row for each position. An NFA that is too large for walks needs more.
  const uint64_t rows = automaton.size() + (SetWords(automaton) <= kWalkSetWords ? 100 : 4000);
  const uint64_t most_cells = std::min(share_of_cells, rows * classes.size());
  const auto forward = AddForwardWalks(tables, automaton, classes, chosen, most_cells);
  const auto backward = AddBackwardWalks(tables, automaton, classes, chosen, most_cells);
  for (size_t i = 0; i < chosen.size(); ++i) {
    const uint32_t p = chosen[i];
    const bool is_first = automaton.positions[p].first;
    Trigger trigger{};
    trigger.rule = rule;
    trigger.position = p;
    trigger.forward = forward[i];
    trigger.backward = is_first ? uint16_t{kAccepted} : backward[i];
    trigger.has_spares = has_spares && !is_spare ? 1 : 0;
    tables.lengths.lead = std::max(tables.lengths.lead, automaton.positions[p].lead);
    SetRun(trigger, automaton, classes);
    if (!automaton.symbols(p).Has(kEdge)) {
      for (const Window& window : windows.Sharp(p)) {
        tables.triggers.in_text.push_back(trigger);
        tables.triggers.windows.emplace_back(window);
      }
    } else if (is_first) {
      tables.triggers.at_start.push_back(trigger);
    } else {
      trigger.forward = kAccepted;
      tables.triggers.at_end.push_back(trigger);
    }
  }
  return tables;
}

// Appends `more` to `all`, and returns the offset where it begins.
template <typename T>
uint32_t MoveInto(std::vector<T>& all, std::vector<T> more) {
  const auto offset = static_cast<uint32_t>(all.size());
  all.insert(all.end(), more.begin(), more.end());
  return offset;
}

}  // namespace

Tables BuildTables(std::span<const Automaton> automata, Encoding encoding) {
  std::vector<RuleTables> rules(automata.size());
  const Odds odds(automata);
  // A smaller DFA is as exact, and only gives up sooner.
  constexpr uint64_t kCellsInAll = uint64_t{1} << 26;
  ParallelFor(rules.size(), 4, [&](uint64_t rule) {
    rules[rule] = TablesOfRule(automata[rule], static_cast<uint32_t>(rule), encoding, odds,
                               kCellsInAll / rules.size());
  });

  Tables tables;
  tables.headers.reserve(rules.size());
  size_t cells = 0;
  size_t words = 0;
  for (const RuleTables& rule : rules) {
    cells += rule.dfa_cells.size();
    words += rule.nfa_words.size() + rule.reversed_nfa_words.size();
  }
  tables.dfa_cells.reserve(cells);
  tables.nfa_words.reserve(words);
  tables.in_every_region.resize(RowWords(rules.size()));
  tables.in_empty_region.resize(RowWords(rules.size()));
  Triggers all;
  for (size_t rule = 0; rule < rules.size(); ++rule) {
    RuleHeader& header = tables.headers.emplace_back(rules[rule].header);
    header.dfa = MoveInto(tables.dfa_cells, std::move(rules[rule].dfa_cells));
    header.nfa = MoveInto(tables.nfa_words, std::move(rules[rule].nfa_words));
    header.reversed_nfa = MoveInto(tables.nfa_words, std::move(rules[rule].reversed_nfa_words));
    tables.lengths.push_back(rules[rule].lengths);
    Triggers& triggers = rules[rule].triggers;
    MoveInto(all.at_start, std::move(triggers.at_start));
    MoveInto(all.at_end, std::move(triggers.at_end));
    MoveInto(all.in_text, std::move(triggers.in_text));
    MoveInto(all.windows, std::move(triggers.windows));
    if (automata[rule].MatchesEverything()) SetBit(tables.in_every_region, rule);
    if (automata[rule].MatchesEmptyRegion()) SetBit(tables.in_empty_region, rule);
  }
  tables.filter = BuildFilter(all, encoding);
  return tables;
}

}  // namespace kiln::impl::scan
