#pragma once

#include "kiln_secrets/finding.hpp"

namespace kiln::impl::tools::secrets {

// Writes findings to standard output as they come.
class Report {
 public:
  Report() = default;
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  virtual ~Report() = default;

  virtual void Add(const Finding& finding) = 0;
  // `is_complete` is false if something could not be scanned.
  virtual void Finish(bool is_complete) = 0;
};

inline constexpr std::string_view kRedacted = "REDACTED";

std::unique_ptr<Report> TextReport();
std::unique_ptr<Report> JsonReport();
std::unique_ptr<Report> SarifReport(const Config& config);

// Hands findings on to `report` without their secrets.
std::unique_ptr<Report> Redacting(std::unique_ptr<Report> report);

inline std::string ShownPath(const Origin& origin) {
  return origin.path.empty() ? "-" : origin.path;
}

}  // namespace kiln::impl::tools::secrets
