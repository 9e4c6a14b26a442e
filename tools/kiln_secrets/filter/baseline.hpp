#pragma once

#include <tuple>

#include "kiln_secrets/finding.hpp"

namespace kiln::impl::tools::secrets {

// The findings of an earlier JSON report, Kiln's or gitleaks', redacted or not.
class Baseline {
 public:
  // An empty path gives an empty baseline.
  explicit Baseline(const std::string& path);

  [[nodiscard]] bool Has(const Finding& finding) const;

 private:
  // The commit, the path, the rule, and the line and column where the match starts.
  using Key = std::tuple<std::string, std::string, std::string, uint64_t, uint64_t>;

  struct Entry {
    std::string description;
    uint64_t end_line;
    uint64_t end_column;
    float entropy;
    std::string match;
    std::string secret;

    [[nodiscard]] bool Describes(const Finding& finding) const;
  };

  std::multimap<Key, Entry> entries_;
};

}  // namespace kiln::impl::tools::secrets
