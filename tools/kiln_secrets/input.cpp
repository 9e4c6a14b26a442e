#include "kiln_secrets/input.hpp"

#include <algorithm>

#include "kiln_secrets/filter/allowlists.hpp"
#include "kiln_secrets/read/binary.hpp"

namespace kiln::impl::tools::secrets {

Input::Input(const Arguments& arguments) : arguments_(arguments) {
  if (arguments.mode != Arguments::Mode::kFiles) repository_.emplace(arguments.paths.front());
}

std::vector<std::string> Input::ConfigFolders() const {
  if (!repository_) return Folders();
  std::error_code error;
  const std::string& given = arguments_.paths.front();
  const bool has_config = std::filesystem::exists(ToPath(given) / ".gitleaks.toml", error);
  return {has_config ? given : repository_->top()};
}

std::vector<std::string> Input::Folders() const {
  // gitleaks looks only in the folder that it is given, and would miss the repository's files.
  if (repository_) return {arguments_.paths.front(), repository_->top()};
  std::vector<std::string> folders;
  for (const std::string& path : arguments_.paths) {
    std::error_code error;
    if (path == "-") {
      folders.emplace_back(".");
    } else if (std::filesystem::is_directory(ToPath(path), error)) {
      folders.push_back(path);
    }
  }
  return folders;
}

bool Input::IsOwnFile(const Origin& origin, const Config& config) const {
  const Path path = ToPath(repository_ ? repository_->top() + "/" + origin.path : origin.file);
  const auto is_it = [&](const std::string& own) {
    std::error_code error;
    return !own.empty() && ToPath(own).filename() == path.filename() &&
           std::filesystem::equivalent(ToPath(own), path, error);
  };
  return is_it(arguments_.baseline) || std::ranges::any_of(config.files, is_it);
}

FileFilter& Input::Open(const Config& config) {
  const auto is_allowed = [this, &config](const Origin& origin) {
    if (last_allowed_ && last_allowed_->IsInSameFileAs(origin)) return true;
    if (!AnyAllows(config.allowlists, origin)) return false;
    last_allowed_ = origin;
    ++allowed_paths_;
    return true;
  };
  const auto is_skipped = [this, &config, is_allowed](const Origin& origin) {
    return is_allowed(origin) || IsOwnFile(origin, config);
  };
  if (repository_) {
    const bool is_staged = arguments_.mode == Arguments::Mode::kStaged;
    return filter_.emplace(
        is_staged ? repository_->Staged() : repository_->History(arguments_.range),
        FileFilter::Tests{.is_skipped = is_skipped, .is_binary = IsBinaryToGit});
  }
  Walker walker(arguments_.paths, [is_allowed](const std::string& path) {
    // A list that allows hidden files, such as ^\. does, is not meant to allow the whole scan.
    const std::string clean = CleanPath(path);
    return clean != "." && is_allowed({.path = clean});
  });
  return filter_.emplace(
      std::make_unique<FileSource>(std::move(walker)),
      FileFilter::Tests{.is_skipped = is_skipped, .is_binary = IsApplicationFile});
}

}  // namespace kiln::impl::tools::secrets
