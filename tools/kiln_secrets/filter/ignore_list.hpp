#pragma once

#include "kiln_secrets/finding.hpp"

namespace kiln::impl::tools::secrets {

// A fingerprint has the form [commit:]path:rule:line.
std::string FingerprintOf(const Finding& finding);

// The fingerprints in .gitleaksignore files.
class IgnoreList {
 public:
  // `chosen` is a file or a folder; if it is empty, the working directory. The folders' files are
  // read as well.
  IgnoreList(const std::string& chosen, const std::vector<std::string>& folders);

  [[nodiscard]] bool Has(const Finding& finding) const;

 private:
  void Read(const std::string& path);
  [[nodiscard]] bool Has(const Finding& finding, const std::string& commit) const;

  std::set<std::string> fingerprints_;
};

}  // namespace kiln::impl::tools::secrets
