#pragma once

#include "kiln/scan.hpp"
#include "secrets/config/config.hpp"
#include "secrets/origin.hpp"

namespace kiln::impl::secrets {

// The first stage: the device tells which rules' regexes and keywords occur in which texts.
class Admission {
 public:
  explicit Admission(const Config& config);

  [[nodiscard]] const scan::Rules& compiled() const { return compiled_; }

  // Returns the rules that could report something in a text with these matches, in their order.
  [[nodiscard]] std::vector<const Rule*> Admit(const Origin& origin,
                                               std::span<const scan::Match> matches) const;

 private:
  // A rule, and the indexes of its keywords among the patterns.
  struct Needs {
    const Rule* rule;
    std::vector<uint64_t> keywords{};
  };

  scan::Rules Compile(const Config& config);

  std::vector<std::vector<Needs>> by_regex_;  // It has a list for each pattern.
  std::vector<Needs> unfiltered_;             // These have no regex on the device.
  scan::Rules compiled_;
};

}  // namespace kiln::impl::secrets
