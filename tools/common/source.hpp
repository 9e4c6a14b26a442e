// Texts to scan, one after another.
#pragma once

#include "common/input.hpp"

namespace kiln::impl::tools {

struct Commit {
  std::string hash;
  std::string author;
  std::string email;
  std::string date;
  std::string message;
};

// Where a text comes from: a file, or some lines that a change adds to one.
struct Origin {
  std::string path;
  std::string error{};  // This says why the text cannot be read.
  uint64_t first_line = 1;
  std::shared_ptr<const Commit> commit{};
  // A file that holds the text, if there is one, and where the text starts in it.
  std::string file{};
  uint64_t file_offset = 0;

  [[nodiscard]] bool IsInSameFileAs(const Origin& other) const {
    return commit == other.commit && path == other.path;
  }
};

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Goes on to the next text, whether or not the last was read to its end.
  virtual std::optional<Origin> Next() = 0;
  // Fills less than all of `to` only at the text's end. A Failure spoils this text alone.
  virtual size_t Read(std::span<char> to) = 0;
};

class FileSource : public Source {
 public:
  explicit FileSource(Walker walker) : walker_(std::move(walker)) {}

  std::optional<Origin> Next() override;
  size_t Read(std::span<char> to) override;

 private:
  Walker walker_;
  std::string path_;
  std::optional<InputFile> file_;
};

}  // namespace kiln::impl::tools
