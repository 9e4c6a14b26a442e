// Addresses of files.
#pragma once

#include "kiln_secrets/git/repository.hpp"
#include "secrets/finding.hpp"

namespace kiln::impl::tools {

// Keeps letters, digits and the characters in `plain`.
std::string PercentEncoded(std::string_view path, std::string_view plain = "/-._~");

// Makes gitleaks' links to the web pages of the remote "origin".
class Links {
 public:
  Links() = default;
  // An empty platform is told from the remote's host.
  Links(const Repository& repository, const std::string& platform);

  // Returns "" if there is no such page.
  [[nodiscard]] std::string To(const secrets::Finding& finding) const;

 private:
  struct Platform;

  const Platform* platform_ = nullptr;
  std::string site_;
};

}  // namespace kiln::impl::tools
