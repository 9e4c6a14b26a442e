#pragma once

#include <string>

#include "scan/compile/tables.hpp"

namespace kiln::impl::scan {

struct Refusal {
  uint64_t pattern;
  uint64_t column;
  std::string reason;
};

// A set of patterns as it was given.
struct Source {
  std::vector<std::string> patterns;
  Encoding encoding = Encoding::kBytes;
  bool is_filtered = true;
};

// Each pattern's automaton. One that is refused gets an empty one, which never matches. Without
// a filter, the others get one that always does, and so leaves everything to the locator.
struct Automata {
  // Fails if the set as a whole exceeds a limit.
  explicit Automata(const Source& source);

  std::vector<Automaton> each;
  std::vector<Refusal> refusals;
};

struct Rules {
  [[nodiscard]] size_t row_words() const { return RowWords(source.patterns.size()); }

  Source source;
  Tables tables;
};

// This ignores refusals, so it is only for Kiln's own patterns.
Rules Compile(Source source);

}  // namespace kiln::impl::scan
