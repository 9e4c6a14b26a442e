#pragma once

#include "secrets/finding.hpp"

namespace kiln::impl::secrets {

// A fingerprint has the form [commit:]path:rule:line.
std::string FingerprintOf(const Finding& finding);

// Windows writes backslashes.
std::string WithSlashes(std::string path);

// Returns the one spelling of a file's path, which need not exist.
std::string FullPathOf(const std::string& path);

// The fingerprints in .gitleaksignore files. A path in one counts both as it is written, and from
// that file's own folder.
class IgnoreList {
 public:
  void Read(const std::string& file);
  // Reads the folder's file, if it has one.
  void ReadIn(const std::string& folder);

  [[nodiscard]] bool Has(const Finding& finding) const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  [[nodiscard]] bool Has(const Finding& finding, const std::string& place) const;

  std::set<std::string> files_;
  std::set<std::string> fingerprints_;
  std::vector<std::string> warnings_;
};

}  // namespace kiln::impl::secrets
