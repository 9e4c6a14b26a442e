#include "kiln_secrets/read/git.hpp"

#include "common/os/pipe.hpp"
#include "common/tool.hpp"
#include "core/os/place.hpp"
#include "kiln_secrets/read/patch.hpp"

namespace kiln::impl::tools::secrets {
namespace {

using Words = std::vector<std::string>;

// Returns git's output, or nothing if git fails.
std::optional<std::string> AskGit(const Words& arguments) {
  const std::optional<std::string> answer = OutputOf("git", arguments);
  if (!answer) return std::nullopt;
  return std::string(Trim(*answer));
}

// Each option stands for a setting or an attribute that would hide added lines, choose other ones,
// or change how they are printed.
std::unique_ptr<Source> Patches(const std::string& folder, const std::string& command,
                                const Words& more) {
  Words arguments{"-C", folder, "--no-replace-objects"};
  arguments.insert(arguments.end(),
                   {"-c", "diff.relative=false", "-c", "diff.renameLimit=1000", command});
  arguments.insert(arguments.end(),
                   {"--patch", "--unified=0", "--text", "--no-color", "--no-ext-diff",
                    "--no-textconv", "--dst-prefix=b/", "--find-renames", "--diff-algorithm=myers",
                    "--indent-heuristic", "--ignore-submodules", "--diff-filter=d", "-O/dev/null"});
  arguments.insert(arguments.end(), more.begin(), more.end());
  return std::make_unique<PatchSource>(arguments);
}

}  // namespace

Repository::Repository(std::string folder) : folder_(std::move(folder)) {
  const std::optional<std::string> way_up = AskGit({"-C", folder_, "rev-parse", "--show-cdup"});
  if (!way_up) Fail(KILN_ERROR_INVALID_ARGUMENT, "git finds no repository in {}", Quote(folder_));
  top_ = way_up->empty() ? folder_ : folder_ + "/" + *way_up;
}

std::unique_ptr<Source> Repository::Staged() const {
  return Patches(folder_, "diff", {"--staged"});
}

std::unique_ptr<Source> Repository::History(const std::string& range) const {
  if (range.starts_with('-')) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is no range of commits, such as main..HEAD",
         Quote(range));
  }
  if (AskGit({"-C", folder_, "rev-parse", "--is-shallow-repository"}) == "true") {
    Say("warning: this is a shallow clone, so older commits are not scanned; git fetch --unshallow "
        "gets them");
  }
  return Patches(folder_, "log",
                 {"--root", "--full-history", "--no-show-signature", "--encoding=UTF-8",
                  fmt::format("--format={}", PatchSource::kCommitFormat),
                  range.empty() ? "--all" : range, "--"});
}

bool IsRefName(const std::string& word) {
  // Outside a repository git would complain, and the word is then a folder's name.
  std::error_code error;
  if (std::filesystem::exists(ToPath(word) / ".git", error) || word.starts_with('-')) return false;
  return AskGit({"rev-parse", "--verify", "--quiet", word}).has_value();
}

}  // namespace kiln::impl::tools::secrets
