// Reading the files that a command line names.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kiln::impl::tools {

// Failures are KILN_ERROR_IO, with the system's reason alone.
class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const std::string& path);

  // Fills less than all of `to` only at the end.
  size_t Read(std::span<char> to);
  // Reads whatever has arrived, and returns 0 only at the end. Do not mix it with the others.
  size_t ReadSome(std::span<char> to);
  // Stops after `most` bytes.
  std::string ReadAll(size_t most);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// The given paths in order, each folder replaced by its files, sorted by name. As with grep -r,
// links and special files count only where they are given.
class Walker {
 public:
  struct Entry {
    std::string path;
    std::string error{};  // This says why a folder cannot be listed.
  };

  // The walker asks this before it touches a file or folder.
  using Skip = std::function<bool(const std::string& path)>;

  explicit Walker(const std::vector<std::string>& paths, Skip skip = {})
      : pending_(paths.rbegin(), paths.rend()), skip_(std::move(skip)) {}

  std::optional<Entry> Next();

 private:
  std::error_code Enter(const std::filesystem::path& folder);

  std::vector<std::string> pending_;  // The next path is at the back.
  Skip skip_;
};

}  // namespace kiln::impl::tools
