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

namespace kiln::impl {

// Failures are KILN_ERROR_IO, with the system's reason alone.
class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const std::string& path);

  // Fills less than all of `to` only at the end.
  size_t Read(std::span<char> to);
  // Reads whatever has arrived, and returns 0 only at the end. Do not mix it with the others.
  size_t ReadSome(std::span<char> to);
  // Returns nothing for a pipe or a device.
  [[nodiscard]] std::optional<uint64_t> RegularSize() const;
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
    std::string folder{};  // The given folder that it lies in, or "" if it was given itself.
    bool is_odd = false;   // It is a link or a special file within a folder.
    std::string error{};   // This says why a folder cannot be listed.
  };

  // The walker asks this before it touches a file or folder, or passes over an odd entry.
  using Wants = std::function<bool(const Entry&)>;

  explicit Walker(
      const std::vector<std::string>& paths,
      Wants wants = [](const Entry& entry) { return !entry.is_odd; });

  std::optional<Entry> Next();

 private:
  struct Pending {
    Entry entry;
    bool is_folder;
  };

  std::error_code Enter(const Entry& folder);

  std::vector<Pending> pending_;  // The next one is at the back.
  Wants wants_;
};

}  // namespace kiln::impl
