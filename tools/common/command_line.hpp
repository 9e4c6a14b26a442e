#pragma once

#include <CLI/CLI.hpp>

#include "common/tool.hpp"

namespace kiln::tools {

// False when the user asked for help or the version, which has been printed.
inline bool ParseCommandLine(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", kiln_version());
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}; see --help", Printable(error.what()));
  }
}

// The words that no option took, for an app that allows extras. They are not an option of their
// own, because CLI11 would read a name such as [a,b] as a list.
inline std::vector<std::string> RemainingPaths(const CLI::App& app) {
  std::vector<std::string> paths;
  bool only_paths = false;
  for (const std::string& word : app.remaining()) {
    if (word == "--" && !only_paths) {
      only_paths = true;
      continue;
    }
    if (!only_paths && word.size() > 1 && word[0] == '-') {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "there is no option {}; see --help", Quote(word));
    }
    paths.push_back(word);
  }
  return paths;
}

// An option whose text goes through `parse(name, text)`. CLI11's own conversions wrap negative
// numbers, and read a leading zero as octal.
CLI::Option* AddOption(CLI::App& app, const std::string& name, const char* placeholder,
                       auto& target, auto parse, const std::string& help) {
  const auto store = [name, parse, &target](const std::string& text) {
    target = parse(name, text);
  };
  return app.add_option_function<std::string>(name, store, help)->type_name(placeholder);
}

}  // namespace kiln::tools
