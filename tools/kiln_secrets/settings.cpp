#include "kiln_secrets/settings.hpp"

#include <algorithm>

#include "common/tool.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::tools {
namespace {

namespace fs = std::filesystem;

bool IsFolder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(ToPath(path), error);
}

bool IsFileBelowWorkingDirectory(const std::string& path) {
  std::error_code error;
  const Path relative = fs::relative(fs::absolute(ToPath(path), error).parent_path(), error);
  return !IsFolder(path) && !relative.empty() && *relative.begin() != "..";
}

// Returns "" if none of the folders has a config.
std::string ConfigIn(const Words& folders) {
  std::string found;
  for (const std::string& folder : folders) {
    const Path path = (ToPath(folder) / ".gitleaks.toml").lexically_normal();
    std::error_code error;
    if (fs::symlink_status(path, error).type() == fs::file_type::not_found) continue;
    if (found.empty()) {
      found = ToText(path);
    } else if (!fs::equivalent(path, ToPath(found), error)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "both {} and {} could apply; scan the folders one at a time, or choose with --config",
           Quote(found), Quote(ToText(path)));
    }
  }
  return found;
}

std::string ConfigOfScannedFolder(const Arguments& arguments, const Repository* repository) {
  if (repository != nullptr) {
    const std::string given = ConfigIn({arguments.paths.front()});
    return given.empty() ? ConfigIn({repository->top()}) : given;
  }
  Words folders = ScannedFolders(arguments, nullptr);
  // The pre-commit framework names files, from the repository's top.
  if (!arguments.is_gitleaks_line &&
      std::ranges::any_of(arguments.paths, IsFileBelowWorkingDirectory))
    folders.emplace_back(".");
  std::string found = ConfigIn(folders);
  if (const std::string here = ConfigIn({"."}); found.empty() && !here.empty()) {
    Warn(here, 0,
         "it is in no scanned folder, so as in gitleaks it is not used; name it with --config");
  }
  return found;
}

secrets::ConfigSource SourceOfConfig(const Arguments& arguments, const Repository* repository) {
  std::string fallback = arguments.default_config;
  if (fallback.empty()) fallback = Environment("KILN_SECRETS_DEFAULT_CONFIG");
  const auto find_default = [fallback](const std::string& why) {
    if (!fallback.empty()) return fallback;
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "{}, and Kiln does not ship gitleaks' rules. Download them from "
         "https://raw.githubusercontent.com/gitleaks/gitleaks/v8.30.1/config/gitleaks.toml, and "
         "name that file with --default-config FILE or in KILN_SECRETS_DEFAULT_CONFIG",
         why);
  };
  std::string name = arguments.config;
  if (name.empty()) name = Environment("GITLEAKS_CONFIG");
  if (std::string text = Environment("GITLEAKS_CONFIG_TOML"); name.empty() && !text.empty()) {
    return {.name = "GITLEAKS_CONFIG_TOML", .text = std::move(text), .find_default = find_default};
  }
  if (name.empty()) name = ConfigOfScannedFolder(arguments, repository);
  if (name.empty()) name = fallback;
  // The built-in rules would find less than the user had before switching.
  if (name.empty() && arguments.is_gitleaks_line)
    name = find_default("gitleaks' commands need its config");
  return {.name = name, .find_default = find_default};
}

}  // namespace

Words ScannedFolders(const Arguments& arguments, const Repository* repository) {
  // gitleaks looks only in the folder that it is given, and would miss the repository's files.
  if (repository != nullptr) return {arguments.paths.front(), repository->top()};
  Words folders;
  for (const std::string& path : arguments.paths) {
    if (path == "-" || IsFolder(path)) folders.push_back(path == "-" ? "." : path);
  }
  return folders;
}

secrets::Config FindConfig(const Arguments& arguments, const Repository* repository) {
  secrets::Config config = LoadConfig(SourceOfConfig(arguments, repository));
  for (const std::string& warning : config.warnings) Say("warning: " + warning);
  if (!arguments.enabled_rules.empty()) EnableOnly(arguments.enabled_rules, config);
  return config;
}

secrets::IgnoreList FindIgnoreList(const Arguments& arguments, const Words& folders) {
  const std::string& chosen = arguments.ignore_file;
  // Whoever names the null device wants nothing ignored.
  const bool reads_others = !arguments.ignores_ignore_files && chosen != "/dev/null";
  secrets::IgnoreList list;
  if (chosen.empty()) {
    if (reads_others) list.ReadIn(".");
  } else if (IsFolder(chosen)) {
    list.ReadIn(chosen);
  } else if (std::error_code error;
             arguments.is_gitleaks_line && !fs::exists(ToPath(chosen), error)) {
    Warn(chosen, 0, "there is no such ignore file");
  } else {
    list.Read(chosen);
  }
  for (const std::string& folder : reads_others ? folders : Words()) list.ReadIn(folder);
  for (const std::string& warning : list.warnings()) Say("warning: " + warning);
  return list;
}

}  // namespace kiln::impl::tools
