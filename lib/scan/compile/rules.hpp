#pragma once

#include <functional>

#include "scan/compile/tables.hpp"
#include "scan/limits.hpp"
#include "scan/syntax/pattern_error.hpp"

namespace kiln::scan {

struct Rules {
  explicit Rules(std::vector<Automaton> built) : automata(std::move(built)), tables(automata) {}

  [[nodiscard]] size_t row_words() const { return RowWords(automata.size()); }

  std::vector<Automaton> automata;
  Tables tables;
};

// Fails after calling `refused` for every pattern that is.
Rules Compile(std::span<const std::string_view> patterns,
              const std::function<void(size_t pattern, const PatternError& refusal)>& refused);

}  // namespace kiln::scan
