#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kiln::impl::tools::secrets {

struct Arguments {
  enum class Mode : uint8_t { kFiles, kStaged, kHistory };

  Mode mode = Mode::kFiles;
  // There is at least one path. For git, it is a folder of the repository.
  std::vector<std::string> paths;
  std::string range;  // An empty range means all commits.

  std::string config;
  std::string default_config;
  std::string baseline;
  std::string ignore_file;
  bool ignores_marker = false;

  std::string format = "text";
  bool shows_secrets = false;
  std::string provider;
};

// Returns nothing when the user asked for help or the version, which has been printed.
std::optional<Arguments> ParseArguments(int argc, char** argv);

}  // namespace kiln::impl::tools::secrets
