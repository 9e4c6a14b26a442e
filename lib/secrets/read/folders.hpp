#pragma once

#include "secrets/read/opener.hpp"

namespace kiln::impl::secrets {

// The files that a search itself reads or writes, which hold what it would find.
class OwnFiles {
 public:
  explicit OwnFiles(const std::vector<std::string>& files);

  [[nodiscard]] bool Has(const std::string& file) const;

 private:
  std::vector<Path> files_;
};

// Adds files, and all that folders hold. "-" is standard input, whose path is empty. Within a
// folder, only a link to a file is ever followed.
void AddPaths(const std::vector<std::string>& paths, const OwnFiles& own, bool follows_links,
              Opener& opener);

}  // namespace kiln::impl::secrets
