#pragma once

#include "common/scanner.hpp"
#include "kiln_secrets/filter/baseline.hpp"
#include "kiln_secrets/filter/ignore_list.hpp"
#include "kiln_secrets/locate/admission.hpp"
#include "kiln_secrets/read/large_text.hpp"
#include "kiln_secrets/report/progress.hpp"
#include "kiln_secrets/report/report.hpp"
#include "kiln_secrets/workers.hpp"

namespace kiln::impl::tools::secrets {

// Takes batches through the stages: the device admits rules, the workers locate and filter their
// matches, and the findings that are not known already go to the report.
class Pipeline {
 public:
  struct Stages {
    Scanner& scanner;
    const Admission& admission;
    Policy policy;
    const IgnoreList& ignore_list;
    const Baseline& baseline;
    Report& report;
    Progress& progress;
  };

  explicit Pipeline(const Stages& stages);

  void Add(const Batch& batch);
  void Finish() { workers_.Finish(); }

 private:
  void AddPiece(const Batch& batch, std::span<const scan::Match> matches);
  // `readings` is called only if some rule is admitted.
  void AddText(const Origin& origin, std::span<const scan::Match> matches,
               const std::function<std::vector<Text>()>& readings);
  void Deliver(const Workers::Results& results);
  // A file may come in several fragments, and a rule for its path finds it in each.
  bool IsRepeat(const Finding& finding);
  void SayError(const Origin& origin);

  Stages stages_;
  std::optional<LargeText> large_text_;
  std::vector<Finding> path_findings_;  // These are from the last file that had such a finding.
  Workers workers_;
};

}  // namespace kiln::impl::tools::secrets
