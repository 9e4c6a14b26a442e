// Rules and texts for `kiln-bench scan`, where the user gives none.
#pragma once

#include "kiln_scan/rule_file.hpp"

namespace kiln::impl::tools {

struct Corpus {
  std::string kind;
  std::string text;
  std::vector<uint64_t> starts;  // Of its files.
};

// Like a secret scanner's: prefixed tokens, keywords near a value, and shapes with no literal.
RuleFile GeneratedRules();

// Like source code.
Corpus GeneratedCode(uint64_t size);

// Other kinds that scanners meet, from logs to long runs of one letter.
std::vector<Corpus> GeneratedKinds(uint64_t size);

}  // namespace kiln::impl::tools
