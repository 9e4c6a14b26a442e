#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace kiln::impl::secrets {

struct Commit {
  std::string hash;
  std::string author;
  std::string email;
  std::string date;
  std::string message;
};

// Where a text comes from.
struct Origin {
  // As gitleaks writes it: with / between its parts, and ! before a path within an archive. It is
  // empty for a text that is no file, and then no rule or allowlist for paths applies.
  std::string path{};
  size_t folder_size = 0;  // So many bytes of the path lead to the scanned folder.
  std::string link{};      // The link that was followed to the file.
  std::shared_ptr<const Commit> commit{};
  bool is_message = false;      // It is the commit's own message, and the path only says so.
  bool is_path_judged = false;  // Another text of this file has met the rules for paths alone.
  uint64_t index = 0;  // The caller's own number for the text, which an archive's members share.

  [[nodiscard]] std::string path_in_folder() const { return path.substr(folder_size); }
  [[nodiscard]] std::string commit_hash() const { return commit ? commit->hash : ""; }
};

}  // namespace kiln::impl::secrets
