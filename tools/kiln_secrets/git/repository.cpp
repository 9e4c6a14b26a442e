#include "kiln_secrets/git/repository.hpp"

#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "core/os/place.hpp"

namespace kiln::impl::tools {

Repository::Repository(std::string folder) : folder_(std::move(folder)) {
  SetUnlessSet("GIT_NO_LAZY_FETCH", "1");
  // For releases of git that lack that variable, no protocol has this name.
  SetUnlessSet("GIT_ALLOW_PROTOCOL", "none");
  const std::optional<std::string> answer =
      Ask({"rev-parse", "--is-shallow-repository", "--show-cdup"});
  if (!answer) Fail(KILN_ERROR_INVALID_ARGUMENT, "git finds no repository in {}", Quote(folder_));
  is_shallow_ = answer->starts_with("true");
  const size_t newline = answer->find('\n');
  top_ = newline == std::string::npos ? folder_ : folder_ + "/" + answer->substr(newline + 1);
}

Words Repository::Line(const Words& arguments) const {
  Words line{"-C", folder_, "--no-replace-objects", "-c", "diff.relative=false"};
  line.insert(line.end(), arguments.begin(), arguments.end());
  return line;
}

std::optional<std::string> Repository::Ask(const Words& arguments) const {
  const std::optional<std::string> answer = OutputOf("git", Line(arguments));
  if (!answer) return std::nullopt;
  return std::string(Trim(*answer));
}

void Repository::Run(const Words& arguments, const std::string& input,
                     const std::function<void(Fields&)>& read) const {
  ProgramOutput git("git", Line(arguments), input);
  Fields fields(git);
  read(fields);
  if (!git.Wait()) Fail(KILN_ERROR_IO, "git {} failed, so not all was scanned", arguments.front());
}

std::vector<Revision> Repository::Changes(const std::string& command, const Words& more,
                                          const std::function<void()>& tick,
                                          const std::string& input) const {
  // Most of these stand for a setting that would hide changes, or alter how they are printed.
  Words arguments{command,        "--raw",  "-z",          "--no-abbrev",
                  "--no-renames", "-l1000", "-O/dev/null", "--ignore-submodules=dirty",
                  "--no-color"};
  if (command != "diff") arguments.insert(arguments.end(), {kCommitFormat, "--encoding=UTF-8"});
  arguments.insert(arguments.end(), more.begin(), more.end());
  std::vector<Revision> revisions;
  Run(arguments, input, [&](Fields& fields) { revisions = TakeRevisions(fields, tick); });
  return revisions;
}

bool IsRefName(const std::string& word) {
  // Outside a repository git would complain, and the word is then a folder's name.
  std::error_code error;
  if (std::filesystem::exists(ToPath(word) / ".git", error)) return false;
  return OutputOf("git", {"rev-parse", "--verify", "--quiet", word}).has_value();
}

}  // namespace kiln::impl::tools
