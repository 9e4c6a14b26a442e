#pragma once

#include "kiln_secrets/arguments.hpp"
#include "kiln_secrets/config/config.hpp"
#include "kiln_secrets/read/git.hpp"
#include "kiln_secrets/read/screen.hpp"

namespace kiln::impl::tools::secrets {

// What the command line asks to scan.
class Input {
 public:
  explicit Input(const Arguments& arguments);

  // Where .gitleaksignore may be, and where .gitleaks.toml may be.
  [[nodiscard]] std::vector<std::string> Folders() const;
  [[nodiscard]] std::vector<std::string> ConfigFolders() const;

  // Without what the config allows by path or commit, the config itself and the baseline.
  Screen& Open(const Config& config);

  // Once all is read.
  [[nodiscard]] uint64_t allowed_paths() const { return allowed_paths_; }

 private:
  [[nodiscard]] bool IsOwnFile(const Origin& origin, const Config& config) const;

  const Arguments& arguments_;
  std::optional<Repository> repository_;
  std::optional<Screen> screen_;
  std::optional<Origin> last_allowed_;
  uint64_t allowed_paths_ = 0;
};

}  // namespace kiln::impl::tools::secrets
