#pragma once

#include "kiln_secrets/arguments.hpp"
#include "kiln_secrets/git/records.hpp"

namespace kiln::impl::tools {

// A repository, as git sees it from a folder. The user's settings change none of the results, and
// git is kept from fetching what a partial clone lacks. git's failure is a KILN_ERROR_IO.
class Repository {
 public:
  // Fails if the folder is not in a repository.
  explicit Repository(std::string folder);

  // Returns the repository's top folder, to which git's paths are relative.
  [[nodiscard]] const std::string& top() const { return top_; }
  [[nodiscard]] bool is_shallow() const { return is_shallow_; }

  // Runs git, and lets `read` take its output.
  void Run(const Words& arguments, const std::string& input,
           const std::function<void(Fields&)>& read) const;
  // Returns git's output, or nothing if git fails.
  [[nodiscard]] std::optional<std::string> Ask(const Words& arguments) const;

  // Runs log, diff or diff-tree for a list of changes, which looks for no renames unless `more`
  // says so.
  [[nodiscard]] std::vector<Revision> Changes(const std::string& command, const Words& more,
                                              const std::function<void()>& tick,
                                              const std::string& input = "") const;

 private:
  [[nodiscard]] Words Line(const Words& arguments) const;

  std::string folder_;
  std::string top_;
  bool is_shallow_ = false;
};

// Asks the repository of the working directory, if there is one.
bool IsRefName(const std::string& word);

}  // namespace kiln::impl::tools
