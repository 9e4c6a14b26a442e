// Rules and texts for `kiln-bench scan`, where the user gives none.
#pragma once

#include "kiln_scan/rule_file.hpp"

namespace kiln::impl::tools {

struct Corpus {
  std::string kind;
  std::string text;
  std::vector<uint64_t> starts;  // Each file of the corpus starts at one of these offsets.
};

// The rules resemble a secret scanner's: prefixed tokens, keywords near a value, and shapes with no
// literal.
RuleFile GeneratedRules();

// The text resembles source code.
Corpus GeneratedCode(uint64_t size);

// Returns other kinds of text that scanners meet, from logs to long runs of one letter.
std::vector<Corpus> GeneratedKinds(uint64_t size);

}  // namespace kiln::impl::tools
