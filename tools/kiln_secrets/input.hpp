#pragma once

#include "kiln_secrets/arguments.hpp"
#include "kiln_secrets/config/config.hpp"
#include "kiln_secrets/read/file_filter.hpp"
#include "kiln_secrets/read/git.hpp"

namespace kiln::impl::tools::secrets {

// What the command line asks to scan.
class Input {
 public:
  explicit Input(const Arguments& arguments);

  // Folders may hold a .gitleaksignore, and ConfigFolders a .gitleaks.toml.
  [[nodiscard]] std::vector<std::string> Folders() const;
  [[nodiscard]] std::vector<std::string> ConfigFolders() const;

  // The source leaves out the config, the baseline, and what the config allows by path or commit.
  FileFilter& Open(const Config& config);

  // The count is complete once everything has been read.
  [[nodiscard]] uint64_t allowed_paths() const { return allowed_paths_; }

 private:
  [[nodiscard]] bool IsOwnFile(const Origin& origin, const Config& config) const;

  const Arguments& arguments_;
  std::optional<Repository> repository_;
  std::optional<FileFilter> filter_;
  std::optional<Origin> last_allowed_;
  uint64_t allowed_paths_ = 0;
};

}  // namespace kiln::impl::tools::secrets
