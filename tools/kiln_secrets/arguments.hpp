#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "secrets/read/opener.hpp"

namespace kiln::impl::tools {

using Words = std::vector<std::string>;

struct Arguments {
  enum class Mode : uint8_t { kFiles, kStaged, kUnstaged, kHistory, kPush };

  Mode mode = Mode::kFiles;
  bool is_gitleaks_line = false;  // It has one of gitleaks' subcommands.
  // There is at least one path. For git, it is a folder of the repository.
  Words paths;
  Words log_words;     // These choose the commits, as for git log. With none, all are scanned.
  std::string remote;  // A push goes there.
  bool follows_links = false;
  secrets::Opener::Limits limits;
  uint32_t decode_depth = 5;
  uint64_t timeout = 0;
  std::string provider;

  std::string config;
  std::string default_config;
  Words enabled_rules;
  std::string baseline;
  std::string ignore_file;
  bool ignores_ignore_files = false;
  bool ignores_marker = false;

  std::string format;
  std::string report_file;  // If it is empty, the report goes to standard output.
  bool is_verbose = false;
  bool shows_secrets = false;
  bool is_colourless = false;
  bool is_quiet = false;
  std::string platform;
  int findings_status = 1;
};

// Returns nothing when the user asked for help or the version, which has been printed.
std::optional<Arguments> ParseArguments(int argc, char** argv);

}  // namespace kiln::impl::tools
