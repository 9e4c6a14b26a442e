// A libFuzzer target, which `tools/dev fuzz` builds. Any bytes must compile or be refused, in both
// modes. Where the dialects agree, Kiln must refuse only what RE2 does, or for a limit.
#include <re2/re2.h>

#include <cstdlib>

#include "scan/compile/automaton.hpp"
#include "scan/compile/tables.hpp"
#include "scan/compile/triggers.hpp"
#include "scan/syntax/pattern.hpp"

namespace {

using namespace kiln::impl::scan;

// Along with all that a session may derive from it.
void CompileWhole(const Automaton& automaton, Encoding encoding) {
  const Tables tables = BuildTables({&automaton, 1}, encoding);
  const std::vector<Trigger>& triggers = tables.filter.triggers;
  const bool needs_triggers = automaton.size() != 0 && !automaton.MatchesEverything();
  if (triggers.empty() == needs_triggers) std::abort();

  std::vector derived{EntersLoop(automaton), ExitsLoop(automaton)};
  const bool has_spares = needs_triggers && triggers.front().has_spares != 0;
  if (has_spares) {
    std::vector<uint32_t> positions(triggers.size());
    std::ranges::transform(triggers, positions.begin(), &Trigger::position);
    LeaveOnlySpares(derived.emplace_back(automaton), positions);
  }
  const Tables more = BuildTables(derived, encoding);
  if (has_spares && std::ranges::count(more.filter.triggers, 2U, &Trigger::rule) == 0) std::abort();
}

void Try(const std::string& pattern, Encoding encoding) {
  try {
    const Node parsed = Parse(pattern, encoding);
    // Larger ones would slow the search, and take no other path.
    if (parsed.expanded <= 60) CompileWhole(BuildAutomaton(parsed, encoding), encoding);
  } catch (const PatternError& refusal) {
    if (refusal.column() > pattern.size() + 1) std::abort();
    const std::string_view reason = refusal.what();
    // Kiln's own rules, and a repeat that RE2 lets (?i) or \Q\E separate from another.
    for (const char* own :
         {"limit", "Unicode", "UTF-8", "repeat of a repeat", "name", "comment", "\\C"}) {
      if (reason.find(own) != std::string_view::npos) return;
    }
    RE2::Options options(RE2::Quiet);
    if (encoding == Encoding::kBytes) options.set_encoding(RE2::Options::EncodingLatin1);
    if (RE2(pattern, options).ok()) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string pattern(data, data + size);
  Try(pattern, Encoding::kBytes);
  Try(pattern, Encoding::kUtf8);
  return 0;
}
