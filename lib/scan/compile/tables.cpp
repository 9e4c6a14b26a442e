#include "scan/compile/tables.hpp"

#include "core/parallel.hpp"
#include "scan/compile/dfa.hpp"
#include "scan/compile/nfa.hpp"
#include "scan/compile/triggers.hpp"

namespace kiln::impl::scan {
namespace {

// One rule's share of the tables.
struct RuleTables {
  RuleHeader header{};
  Dfa dfa;
  std::vector<uint64_t> nfa_words, reversed_nfa_words;
  std::vector<uint32_t> chosen;  // The positions of its triggers.
  Triggers triggers;
};

void SetLead(RuleHeader& header, const Automaton& automaton, const Windows& windows) {
  Window start;
  for (uint32_t p = 0; p < automaton.size(); ++p) {
    // A match that starts with the edge is never skipped.
    if (automaton.positions[p].first && !automaton.symbols(p).Has(kEdge))
      start = start | windows.Whole(p);
  }
  for (size_t place = 0; place < start.size(); ++place) {
    start[place].ForEach(
        [&](uint32_t byte) { header.lead[byte] |= static_cast<uint8_t>(1U << place); });
  }
}

// The triggers still lack their DFAs' states.
void AddTriggers(RuleTables& tables, const Automaton& automaton, uint32_t rule, Encoding encoding,
                 const Odds& odds) {
  const Windows windows(automaton, encoding);
  SetLead(tables.header, automaton, windows);
  const TriggerChoice choice = ChooseTriggers(automaton, windows, odds);
  tables.chosen = choice.positions;
  const bool is_spare =
      !std::ranges::all_of(automaton.positions, &Automaton::Position::may_trigger);
  Triggers& triggers = tables.triggers;
  for (const uint32_t p : tables.chosen) {
    Trigger trigger{};
    trigger.rule = rule;
    trigger.position = p;
    trigger.has_spares = choice.has_spares && !is_spare ? 1 : 0;
    if (automaton.symbols(p).Has(kEdge)) {
      (automaton.positions[p].first ? triggers.at_start : triggers.at_end).push_back(trigger);
      continue;
    }
    for (const Window& window : windows.Sharp(p)) {
      triggers.in_text.push_back(trigger);
      triggers.windows.emplace_back(window);
    }
  }
}

// Sets one of the two states of every trigger, from `states`, which has one for each chosen
// position.
void SetStates(RuleTables& tables, uint16_t Trigger::* field, std::span<const uint16_t> states) {
  for (auto* list :
       {&tables.triggers.at_start, &tables.triggers.at_end, &tables.triggers.in_text}) {
    for (Trigger& trigger : *list) {
      const auto chosen = std::ranges::lower_bound(tables.chosen, trigger.position);
      trigger.*field = states[chosen - tables.chosen.begin()];
    }
  }
}

void AddForwardWalks(RuleTables& tables, const Automaton& automaton, const SymbolClasses& classes,
                     uint64_t most_cells) {
  std::vector<std::span<const uint32_t>> starts;
  starts.reserve(tables.chosen.size());
  for (const uint32_t& p : tables.chosen) {
    starts.push_back(automaton.symbols(p).Has(kEdge) ? automaton.follow[p] : std::span(&p, 1));
  }
  SetStates(tables, &Trigger::forward, tables.dfa.Add(automaton, classes, starts, most_cells));
  for (Trigger& trigger : tables.triggers.at_end) trigger.forward = kAccepted;
}

void AddBackwardWalks(RuleTables& tables, const Automaton& automaton, const SymbolClasses& classes,
                      uint64_t most_cells) {
  const auto is_first = [&](uint32_t p) { return automaton.positions[p].first; };
  std::vector<uint16_t> states(tables.chosen.size());
  if (!std::ranges::all_of(tables.chosen, is_first)) {
    const Automaton reversed = automaton.Reversed();
    std::vector<std::span<const uint32_t>> starts;
    starts.reserve(tables.chosen.size());
    for (const uint32_t p : tables.chosen) starts.push_back(reversed.follow[automaton.Mirrored(p)]);
    const size_t forward_cells = tables.dfa.cells.size();
    states = tables.dfa.Add(reversed, classes, starts, most_cells);
    const std::span added = std::span(tables.dfa.cells).subspan(forward_cells);
    if (std::ranges::count(added, kGaveUp) + std::ranges::count(states, kGaveUp) != 0) {
      tables.reversed_nfa_words = NfaWords(reversed, classes);
    }
  }
  for (size_t i = 0; i < states.size(); ++i) {
    if (is_first(tables.chosen[i])) states[i] = kAccepted;
  }
  SetStates(tables, &Trigger::backward, states);
}

void AddMachines(RuleTables& tables, const Automaton& automaton, uint64_t share_of_cells) {
  const SymbolClasses classes(automaton);
  // A list of words needs a row for each position. An NFA that is too large for walks needs more.
  const uint64_t rows = automaton.size() + (SetWords(automaton) <= kWalkSetWords ? 100 : 4000);
  const uint64_t most_cells = std::min(share_of_cells, rows * classes.size());
  AddForwardWalks(tables, automaton, classes, most_cells);
  AddBackwardWalks(tables, automaton, classes, most_cells);
  tables.nfa_words = NfaWords(automaton, classes);
  std::ranges::copy(classes.of_byte, tables.header.class_of);
  tables.header.classes = static_cast<uint32_t>(classes.size());
  tables.header.positions = automaton.size();
  tables.header.words = SetWords(automaton);
}

// Returns where they begin.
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
    AddTriggers(rules[rule], automata[rule], static_cast<uint32_t>(rule), encoding, odds);
    AddMachines(rules[rule], automata[rule], kCellsInAll / rules.size());
  });

  Tables tables;
  tables.headers.reserve(rules.size());
  size_t cells = 0;
  size_t words = 0;
  for (const RuleTables& rule : rules) {
    cells += rule.dfa.cells.size();
    words += rule.nfa_words.size() + rule.reversed_nfa_words.size();
  }
  tables.dfa_cells.reserve(cells);
  tables.nfa_words.reserve(words);
  tables.in_every_region.resize(RowWords(rules.size()));
  tables.in_empty_region.resize(RowWords(rules.size()));
  Triggers all;
  for (size_t rule = 0; rule < rules.size(); ++rule) {
    RuleHeader& header = tables.headers.emplace_back(rules[rule].header);
    header.dfa = MoveInto(tables.dfa_cells, std::move(rules[rule].dfa.cells));
    header.nfa = MoveInto(tables.nfa_words, std::move(rules[rule].nfa_words));
    header.reversed_nfa = MoveInto(tables.nfa_words, std::move(rules[rule].reversed_nfa_words));
    all.Append(rules[rule].triggers);
    if (automata[rule].MatchesEverything()) SetBit(tables.in_every_region, rule);
    if (automata[rule].MatchesEmptyRegion()) SetBit(tables.in_empty_region, rule);
  }
  tables.filter = BuildFilter(all, encoding);
  return tables;
}

}  // namespace kiln::impl::scan
