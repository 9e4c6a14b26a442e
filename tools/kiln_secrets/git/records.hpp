// What git's commands print with -z.
#pragma once

#include <functional>

#include "common/os/pipe.hpp"
#include "secrets/origin.hpp"

namespace kiln::impl::tools {

// A file's content, and the name that it has there.
struct Side {
  std::string path;
  std::string blob;  // It is empty if there is no such file.
};

struct Change {
  enum class Kind : uint8_t { kFile, kLink, kSubmodule, kUnmerged };

  Kind kind;
  Side now;                  // With no blob, the content is in the work tree.
  std::vector<Side> before;  // One for each parent.
};

// A commit, or changes that are not committed yet, or a tag.
struct Revision {
  std::shared_ptr<const secrets::Commit> commit{};
  std::vector<std::string> parents{};
  std::string tag{};              // For a tag, the commit holds the tag's own message and author.
  std::vector<Change> changes{};  // Deletions are not among them.
  bool has_deletions = false;
};

// Each field ends with a NUL, which no field can hold.
inline constexpr const char* kCommitFormat = "--format=%x01%H%x00%P%x00%aN%x00%aE%x00%at%x00%B";

// Splits at white space.
std::vector<std::string> WordsIn(std::string_view text);

// A program's output, a field or some bytes at a time.
class Fields {
 public:
  explicit Fields(ProgramOutput& program) : program_(program) {}

  [[nodiscard]] bool AtEnd() { return Unread().empty(); }
  std::string Take(char end = '\0');
  // Returns 0 only at the end.
  size_t Read(std::span<char> to);

 private:
  std::string_view Unread();

  ProgramOutput& program_;
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
  std::string_view unread_;
};

// Reads the fields from the author's name to the message.
secrets::Commit TakeCommit(std::string hash, Fields& fields);

// Reads commits in kCommitFormat, each followed by its changes in git's raw format. Changes that
// come before any commit are given a revision without one.
std::vector<Revision> TakeRevisions(Fields& fields, const std::function<void()>& tick);

}  // namespace kiln::impl::tools
