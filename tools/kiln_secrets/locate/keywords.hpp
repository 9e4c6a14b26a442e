#pragma once

#include "kiln_secrets/config/config.hpp"

namespace kiln::impl::tools::secrets {

// The first stage where there is no device. The library's host reference is written to be read, and
// would take many times longer than RE2 does on every rule that has a keyword in the text.
class KeywordFilter {
 public:
  explicit KeywordFilter(const Config& config);
  KeywordFilter(const KeywordFilter&) = delete;
  KeywordFilter& operator=(const KeywordFilter&) = delete;
  ~KeywordFilter();

  // Drops the rules that have keywords, but none in the text. Any thread may call it.
  void Narrow(std::vector<const Rule*>& rules, const Text& text) const;

 private:
  struct Compiled;

  std::unique_ptr<Compiled> compiled_;
  std::vector<const Rule*> owners_;  // This has the rule of each pattern.
  size_t most_keyword_bytes_ = 0;
};

}  // namespace kiln::impl::tools::secrets
