#include "kiln_secrets/arguments.hpp"

#include <algorithm>

#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "kiln_secrets/flags.hpp"
#include "kiln_secrets/git/repository.hpp"

namespace kiln::impl::tools {
namespace {

namespace fs = std::filesystem;
using Mode = Arguments::Mode;

template <typename... Values>
[[noreturn]] void Refuse(fmt::format_string<Values...> format, Values&&... values) {
  Fail(KILN_ERROR_INVALID_ARGUMENT, format, std::forward<Values>(values)...);
}

bool IsAmong(const std::string& word, const Words& words) {
  return std::ranges::count(words, word) != 0;
}

bool IsCommand(const std::string& word) {
  return IsAmong(
      word, {"git", "dir", "directory", "file", "stdin", "detect", "protect", "version", "help"});
}

// Takes gitleaks' subcommand from the words, if they start with one.
std::string TakeCommand(Flags& flags) {
  if (!flags.may_have_command || flags.words.empty() || !IsCommand(flags.words.front())) return "";
  std::string command = flags.words.front();
  flags.words.erase(flags.words.begin());
  if (std::error_code error; fs::exists(fs::symlink_status(ToPath(command), error))) {
    if (flags.words.empty() && flags.source.empty()) {
      Refuse(
          "{0} is both a command and a path; write ./{0} or -- {0} for the path, or {1} for the "
          "command",
          command,
          command == "stdin"     ? "-"
          : command == "version" ? "--version"
                                 : command + " .");
    }
    Say(fmt::format("warning: {0} is taken for the command; write ./{0} to scan that path",
                    command));
  }
  return command == "directory" || command == "file" ? "dir" : command;
}

Mode ModeOf(const std::string& command, const Flags& flags) {
  const bool is_detect = command == "detect";
  const bool wants_files = command == "dir" || command == "stdin" || flags.no_git || flags.pipe;
  const bool wants_changes = flags.staged || flags.pre_commit || command == "protect";
  // As in gitleaks, a subcommand's other modes ignore --log-opts.
  const bool wants_history = flags.git || (flags.log_options && command.empty());
  if (std::ranges::count(std::array{wants_files, wants_changes, wants_history, flags.pre_push},
                         true) > 1 ||
      (command == "git" && wants_files)) {
    Refuse(
        "the command line asks for two kinds of scan; choose files, --staged, --git or --pre-push");
  }
  if (flags.pre_push) return Mode::kPush;
  if (wants_changes) return flags.staged ? Mode::kStaged : Mode::kUnstaged;
  if (wants_files) return Mode::kFiles;
  return wants_history || is_detect || command == "git" ? Mode::kHistory : Mode::kFiles;
}

Words LogWordsOf(Flags& flags) {
  std::string range = flags.git.value_or("");
  if (range.starts_with('-'))
    Refuse("{} is no range of commits, such as main..HEAD; see --log-opts", Quote(range));
  // The word after --git may be the repository's folder instead of a range.
  std::error_code error;
  if (flags.words.empty() && fs::is_directory(ToPath(range), error) && !IsRefName(range))
    flags.words.push_back(std::exchange(range, ""));
  return WordsIn(range + " " + flags.log_options.value_or(""));
}

void ChoosePaths(const std::string& command, Flags& flags) {
  Arguments& arguments = flags.arguments;
  Words& paths = arguments.paths;
  if (arguments.mode == Mode::kPush) {
    // git gives the hook the remote's name and its URL.
    if (flags.words.size() > 2) Refuse("--pre-push takes only what git gives the hook");
    if (!flags.words.empty()) arguments.remote = flags.words.front();
  } else {
    paths = flags.words;
  }
  if (!flags.source.empty()) paths.push_back(flags.source);
  if (command == "stdin" || flags.pipe) {
    if (!flags.words.empty() && flags.words != Words{"-"})
      Refuse("standard input and a path are both asked for; write - for it");
    paths = {"-"};
  }
  if (IsAmong("", paths)) Refuse("a path is empty");
  if (arguments.mode != Mode::kFiles && paths.size() > 1)
    Refuse("with git, give one path at most: the repository's folder");

  const bool has_file_on_input = IsAmong(
      "-", {arguments.config, arguments.default_config, arguments.baseline, arguments.ignore_file});
  if (has_file_on_input && (IsAmong("-", paths) || arguments.mode == Mode::kPush))
    Refuse("standard input cannot hold both an option's file and the text");
  if (!paths.empty()) return;
  // Scanning the folder would pass a piped secret, and scanning the pipe would pass the folder's.
  if (command.empty() && arguments.mode == Mode::kFiles && !has_file_on_input && IsInputPiped()) {
    Refuse(
        "something is piped in, and no path is given; write - to scan it, . for the working "
        "directory, or in a pre-push hook --pre-push \"$@\"");
  }
  paths = {"."};
}

void ChooseFormat(Flags& flags) {
  Arguments& arguments = flags.arguments;
  std::string& format = arguments.format;
  format = Lower(Trim(format));
  if (format == "template" || !flags.report_template.empty())
    Refuse("Go templates are not supported; choose --format json, and shape that with jq");
  if (arguments.report_file == "-") arguments.report_file.clear();
  if (format.empty() && !arguments.report_file.empty()) {
    const std::string ending = Lower(ToText(ToPath(arguments.report_file).extension()));
    if (!IsAmong(ending, {".json", ".csv", ".sarif", ".xml", ".txt"}))
      Refuse("{} does not tell the report's format; give --format", Quote(arguments.report_file));
    format = ending == ".xml" ? "junit" : ending == ".txt" ? "text" : ending.substr(1);
  }
  if (format.empty()) format = "text";
  if (!IsAmong(format, {"text", "json", "csv", "junit", "sarif"}))
    Refuse("the format is {}; choose text, json, csv, junit or sarif", Quote(format));
}

}  // namespace

std::optional<Arguments> ParseArguments(int argc, char** argv) {
  const Words line(argv, argv + argc);
  const bool may_have_command = std::any_of(line.begin(), std::ranges::find(line, "--"), IsCommand);
  std::optional<Flags> flags = ParseFlags(may_have_command ? WithoutEmptyValues(line) : line);
  if (!flags) return std::nullopt;
  const std::string command = TakeCommand(*flags);
  if (command == "version" || command == "help") {
    ParseFlags({argv[0], "--" + command});
    return std::nullopt;
  }
  Arguments& arguments = flags->arguments;
  arguments.is_gitleaks_line = !command.empty();
  arguments.mode = ModeOf(command, *flags);
  if (arguments.mode == Mode::kHistory) arguments.log_words = LogWordsOf(*flags);
  ChooseFormat(*flags);
  ChoosePaths(command, *flags);
  return arguments;
}

}  // namespace kiln::impl::tools
