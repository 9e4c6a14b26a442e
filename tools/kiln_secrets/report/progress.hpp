#pragma once

#include "common/source.hpp"
#include "common/tool.hpp"
#include "core/clock.hpp"

namespace kiln::impl::tools::secrets {

// Counts what is scanned, and tells of it on standard error: now and then during a long scan, and
// in a summary.
class Progress {
 public:
  struct Tally {
    uint64_t findings = 0;
    uint64_t known_findings = 0;  // These are in an ignore file or the baseline.
    uint64_t bytes = 0;
    uint64_t allowed_paths = 0;
    uint64_t binary_files = 0;
    uint64_t errors = 0;
  };

  // A quiet one prints only the summary.
  explicit Progress(bool is_quiet) : is_quiet_(is_quiet) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { EraseProgressLine(); }

  Tally& tally() { return tally_; }
  void Count(const Origin& origin);

  // Shows the counts, if that is due.
  void Tick();
  void Summarise();

 private:
  [[nodiscard]] std::string Counts() const;

  bool is_quiet_;
  Tally tally_;
  uint64_t files_ = 0;
  uint64_t commits_ = 0;
  Origin last_;
  Stopwatch clock_;
  double last_shown_ = 0;
};

}  // namespace kiln::impl::tools::secrets
