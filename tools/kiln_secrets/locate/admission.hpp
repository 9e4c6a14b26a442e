#pragma once

#include "common/source.hpp"
#include "kiln/scan.hpp"
#include "kiln_secrets/config/config.hpp"

namespace kiln::impl::tools::secrets {

// The first stage: the device tells which rules' regexes and keywords occur in which texts.
class Admission {
 public:
  explicit Admission(const Config& config);

  [[nodiscard]] const scan::Rules& compiled() const { return compiled_; }

  // Returns the rules that could report something in a text that has these matches.
  [[nodiscard]] std::vector<const Rule*> Admit(const Origin& origin,
                                               std::span<const scan::Match> matches) const;

 private:
  // The indexes of the patterns that a rule needs to occur.
  struct Needs {
    const Rule* rule;
    std::optional<uint64_t> regex{};
    std::vector<uint64_t> keywords{};
  };

  scan::Rules Compile(const Config& config);

  std::vector<Needs> needs_;
  size_t pattern_count_ = 0;
  scan::Rules compiled_;
};

}  // namespace kiln::impl::tools::secrets
