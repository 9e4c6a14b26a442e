#pragma once

#include "common/source.hpp"

namespace kiln::impl::tools::secrets {

// A repository, as git sees it from a folder. The user's settings change none of the results.
class Repository {
 public:
  // Fails if the folder is not in a repository.
  explicit Repository(std::string folder);

  // Returns the repository's top folder, to which git's paths are relative.
  [[nodiscard]] const std::string& top() const { return top_; }

  // Each text is a run of added lines.
  [[nodiscard]] std::unique_ptr<Source> Staged() const;
  // An empty range stands for all refs.
  [[nodiscard]] std::unique_ptr<Source> History(const std::string& range) const;

 private:
  std::string folder_;
  std::string top_;
};

// Asks the repository of the working directory, if there is one.
bool IsRefName(const std::string& word);

}  // namespace kiln::impl::tools::secrets
