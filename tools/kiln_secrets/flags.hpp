#pragma once

#include "kiln_secrets/arguments.hpp"

namespace kiln::impl::tools {

// The command line as it was typed. What needs no interpretation is in `arguments` already.
struct Flags {
  Arguments arguments;
  Words words;                   // Those that no flag takes.
  bool may_have_command = true;  // This is false if the first of them comes after --.

  std::optional<std::string> git;
  std::optional<std::string> log_options;
  std::string source;
  bool staged = false;
  bool pre_commit = false;
  bool pre_push = false;
  bool no_git = false;
  bool pipe = false;
  std::string report_template;
};

// Returns nothing when the user asked for help or the version, which has been printed.
std::optional<Flags> ParseFlags(Words words);

// gitleaks takes an empty value for none, and its scripts pass variables that may be unset.
Words WithoutEmptyValues(const Words& line);

}  // namespace kiln::impl::tools
