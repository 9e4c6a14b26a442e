#pragma once

#include "common/os/pipe.hpp"
#include "common/source.hpp"

namespace kiln::impl::tools::secrets {

// The runs of added lines in what `git log --patch` or `git diff` prints. Lines may have any
// length.
class PatchSource : public Source {
 public:
  // No field can hold a NUL, and no line of a patch starts with one.
  static constexpr std::string_view kCommitFormat = "%x00%H%x00%aN%x00%aE%x00%at%x00%s%n%n%b%x00";

  explicit PatchSource(const std::vector<std::string>& arguments) : git_("git", arguments) {}

  std::optional<Origin> Next() override;
  size_t Read(std::span<char> to) override;

 private:
  // Returns an empty view only at the end of git's output.
  std::string_view Unread();
  // Skips past the next `end`. The text before it is added to `kept`, unless that is null.
  void Pass(char end, std::string* kept = nullptr);
  std::string Take(char end);

  void ReadCommit();
  void ReadHeader(std::string_view line);

  ProgramOutput git_;
  bool has_ended_ = false;
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
  std::string_view unread_;

  std::shared_ptr<const Commit> commit_;
  std::string path_;
  uint64_t line_ = 0;  // This counts the lines of the new file.
  bool is_in_hunk_ = false;
  bool is_in_added_line_ = false;  // The line's plus sign has been read.
};

}  // namespace kiln::impl::tools::secrets
