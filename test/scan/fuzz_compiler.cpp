// A libFuzzer target, which `tools/dev fuzz` builds. Any bytes must compile or be refused, and
// where the dialects agree, Kiln must refuse only what RE2 does, or for a limit.
#include <re2/re2.h>

#include <cstdlib>

#include "scan/compile/tables.hpp"
#include "scan/limits.hpp"
#include "scan/syntax/pattern_error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kiln::scan;
  const std::string pattern(data, data + size);
  try {
    const Node parsed = Parse(pattern);
    // Larger ones would slow the search, and take no other path.
    if (parsed.expanded > 24) return 0;
    const Automaton automaton = BuildAutomaton(parsed);
    if (Tables({&automaton, 1}).headers.size() != 1) std::abort();
  } catch (const PatternError& refusal) {
    if (refusal.column() > size + 1) std::abort();
    const std::string_view reason = refusal.what();
    // Kiln's own rules, and a repeat that RE2 lets (?i) or \Q\E separate from another.
    for (const char* own : {"limit", "Unicode", "UTF-8", "repeat of a repeat", "name", "comment"}) {
      if (reason.find(own) != std::string_view::npos) return 0;
    }
    RE2::Options options(RE2::Quiet);
    options.set_encoding(RE2::Options::EncodingLatin1);
    if (RE2(pattern, options).ok()) std::abort();
  }
  return 0;
}
