#include "scan/compile/rules.hpp"

#include <atomic>
#include <optional>

#include "core/error.hpp"
#include "core/parallel.hpp"

namespace kiln::scan {

Rules Compile(std::span<const std::string_view> patterns,
              const std::function<void(size_t, const PatternError&)>& refused) {
  std::vector<std::optional<PatternError>> refusals(patterns.size());
  // Calls `measure` for each pattern not yet refused, until the sum of its results is too much.
  const auto within = [&](uint64_t limit, const char* what, const auto& measure) {
    std::atomic<uint64_t> total = 0;
    ParallelFor(patterns.size(), 8, [&](uint64_t i) {
      try {
        if (!refusals[i] && total <= limit) total += measure(i);
      } catch (const PatternError& refusal) {
        refusals[i] = refusal;
      }
    });
    if (total > limit) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "together the patterns exceed the limit of {} {}; split the set", limit, what);
    }
  };
  // Parsing is cheap, and tells the size before any memory goes into it.
  within(kMaxExpandedInAll, "characters, with repeats written out",
         [&](uint64_t i) { return Parse(patterns[i]).expanded; });
  std::vector<Automaton> automata(patterns.size());
  within(kMaxTransitionsInAll, "transitions", [&](uint64_t i) {
    automata[i] = BuildAutomaton(Parse(patterns[i]));
    return automata[i].follow.edge_count();
  });

  std::string lines;
  for (size_t i = 0; i < patterns.size(); ++i) {
    const std::optional<PatternError>& refusal = refusals[i];
    if (!refusal) continue;
    refused(i, *refusal);
    lines += fmt::format("\npattern {}, column {}: {}", i, refusal->column(), refusal->what());
  }
  if (!lines.empty()) Fail(KILN_ERROR_INVALID_ARGUMENT, "some patterns are refused:{}", lines);
  return Rules(std::move(automata));
}

}  // namespace kiln::scan
