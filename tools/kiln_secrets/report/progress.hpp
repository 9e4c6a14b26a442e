#pragma once

#include "core/clock.hpp"
#include "kiln_secrets/arguments.hpp"
#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools {

// Tells of a scan on standard error: now and then during a long one, and in a summary.
class Progress {
 public:
  struct Counts {
    uint64_t findings = 0;
    uint64_t known_findings = 0;  // These are in an ignore file or the baseline.
    std::optional<uint64_t> commits;
  };

  explicit Progress(const Arguments& arguments);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { EraseProgressLine(); }

  Counts& counts() { return counts_; }

  // Shows the counts, if that is due. Fails once the time is up.
  void Tick(const secrets::Tally& tally);
  void Summarise(const secrets::Tally& tally, const Coverage& coverage) const;

 private:
  [[nodiscard]] std::string Amount(const secrets::Tally& tally) const;

  const Arguments& arguments_;
  bool shows_progress_;
  Counts counts_;
  Stopwatch clock_;
  double last_shown_ = 0;
};

}  // namespace kiln::impl::tools
