#pragma once

#include "common/source.hpp"

namespace kiln::impl::tools::secrets {

// Returns the path as gitleaks writes it: without ./ or a last slash, and with / between its parts.
// Standard input has the empty path.
std::string CleanPath(const std::string& path);

// Passes on another source's texts, with clean paths, and without UTF-8's byte order mark, binary
// files, empty files or the texts that are to be skipped. Standard input is never called binary.
class FileFilter : public Source {
 public:
  struct Tests {
    std::function<bool(const Origin&)> is_skipped;
    bool (*is_binary)(std::string_view start);
  };

  FileFilter(std::unique_ptr<Source> source, Tests tests);

  std::optional<Origin> Next() override;
  size_t Read(std::span<char> to) override;

  [[nodiscard]] uint64_t binary_files() const { return binary_files_; }

 private:
  // Reads the text's start, and tells whether it is to be scanned.
  bool Accepts(Origin& origin);

  std::unique_ptr<Source> source_;
  Tests tests_;
  std::vector<char> start_;
  std::string_view unread_;  // This is the part of `start_` that Read has yet to return.
  bool has_more_ = false;    // The text may go on beyond `start_`.
  std::optional<Origin> last_binary_;
  uint64_t binary_files_ = 0;
};

}  // namespace kiln::impl::tools::secrets
