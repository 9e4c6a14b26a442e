#pragma once

#include "runtime/programs/cache.hpp"
#include "scan/compile/rules.hpp"

namespace kiln::impl::scan {

// What compiling a source gives.
struct Compiled {
  Tables tables;
  std::vector<Refusal> refusals;
};

// Compiled rules on disk. A damaged entry is a miss.
class RuleCache {
 public:
  RuleCache(const Path& directory, const Source& source);

  [[nodiscard]] std::optional<Compiled> Load() const;
  // Also removes the oldest entries of other sources, since each edit of a rule file leaves one.
  void Store(const Compiled& compiled) const;

 private:
  Logger log_{nullptr, nullptr};
  Cache cache_;
  std::string key_;
};

}  // namespace kiln::impl::scan
