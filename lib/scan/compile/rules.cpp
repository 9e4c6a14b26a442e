#include "scan/compile/rules.hpp"

#include <atomic>
#include <optional>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "scan/compile/glushkov.hpp"
#include "scan/limits.hpp"

namespace kiln::impl::scan {
namespace {

// A sum over all patterns, which ends the compilation as soon as it is too large.
class Total {
 public:
  Total(uint64_t limit, const char* what) : limit_(limit), what_(what) {}

  void Add(uint64_t more) {
    sum_ += more;
    if (sum_ <= limit_) return;
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "together the patterns exceed the limit of {} {}; split the set", limit_, what_);
  }

 private:
  std::atomic<uint64_t> sum_ = 0;
  uint64_t limit_;
  const char* what_;
};

}  // namespace

Automata::Automata(const Source& source) : each(source.patterns.size()) {
  std::vector<std::optional<Refusal>> refused(each.size());
  const auto for_each_pattern = [&](const auto& work) {
    ParallelFor(each.size(), 8, [&](uint64_t i) {
      try {
        if (refused[i]) return;
        const Node pattern = Parse(source.patterns[i], source.encoding,
                                   source.is_filtered ? Purpose::kKernels : Purpose::kSpans);
        const Node anything{.expanded = pattern.expanded};
        work(i, source.is_filtered ? pattern : anything);
      } catch (const PatternError& error) {
        refused[i] = {.pattern = i, .column = error.column(), .reason = error.what()};
      }
    });
  };
  // Parsing is cheap, and tells the size before any time or memory goes into it.
  Total characters(kMaxExpandedInAll, "characters, with repeats written out");
  Total alternatives(kMaxAlternativesInAll, "alternatives to look for");
  Total least_transitions(kMaxTransitionsInAll, "transitions");
  for_each_pattern([&](uint64_t /*i*/, const Node& pattern) {
    const Size size = SizeOf(pattern);
    if (size.transitions > kMaxTransitions) RefuseTransitions();
    characters.Add(pattern.expanded);
    alternatives.Add(size.alternatives);
    least_transitions.Add(size.transitions);
  });
  Total transitions(kMaxTransitionsInAll, "transitions");
  for_each_pattern([&](uint64_t i, const Node& pattern) {
    each[i] = BuildAutomaton(pattern, source.encoding);
    transitions.Add(each[i].follow.edge_count());
  });
  for (std::optional<Refusal>& refusal : refused) {
    if (refusal) refusals.push_back(std::move(*refusal));
  }
}

Rules Compile(Source source) {
  Tables tables = BuildTables(Automata(source).each, source.encoding);
  return {.source = std::move(source), .tables = std::move(tables)};
}

}  // namespace kiln::impl::scan
