#include "kiln_secrets/arguments.hpp"

#include <algorithm>

#include "common/command_line.hpp"
#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "kiln_secrets/read/git.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// CI systems often give a job an empty pipe. Scanning that would pass every leak.
bool HasPipedInput() { return !IsTerminal(stdin) && std::ungetc(std::getc(stdin), stdin) != EOF; }

// The word after --git may be the repository's folder instead of a range.
void TellFolderFromRange(Arguments& arguments) {
  std::error_code error;
  if (!arguments.paths.empty() || !std::filesystem::is_directory(ToPath(arguments.range), error))
    return;
  if (IsRefName(arguments.range)) return;
  arguments.paths = {arguments.range};
  arguments.range.clear();
}

void CompletePaths(Arguments& arguments) {
  if (std::ranges::count(arguments.paths, "") != 0)
    Fail(KILN_ERROR_INVALID_ARGUMENT, "a path is empty");
  if (arguments.mode == Arguments::Mode::kHistory) TellFolderFromRange(arguments);
  const bool reads_files = arguments.mode == Arguments::Mode::kFiles;
  const bool has_config_on_input = arguments.config == "-" || arguments.default_config == "-" ||
                                   arguments.baseline == "-" || arguments.ignore_file == "-";
  if (arguments.paths.empty()) {
    arguments.paths = {reads_files && !has_config_on_input && HasPipedInput() ? "-" : "."};
  }
  if (!reads_files && arguments.paths.size() > 1) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "--staged and --git take one path at most: the repository's folder");
  }
  if (has_config_on_input && std::ranges::count(arguments.paths, "-") != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "standard input cannot hold both an option's file and the text");
  }
}

}  // namespace

std::optional<Arguments> ParseArguments(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("kiln-secrets",
                   "Finds secrets by the rules of a gitleaks config, and says where they are.\n"
                   "Exits with 0 if there are none, 1 if there are some, and 2 after any error.");
  line.Add(
      "-c,--config", "FILE", arguments.config,
      "Else GITLEAKS_CONFIG, GITLEAKS_CONFIG_TOML, the folder's .gitleaks.toml, or the default");
  line.Add(
      "--default-config", "FILE", arguments.default_config,
      "gitleaks' default config, which Kiln does not ship; or set KILN_SECRETS_DEFAULT_CONFIG");
  bool is_staged = false;
  const Option staged =
      line.AddFlag("--staged", is_staged, "Scan the lines that the next commit would add");
  Option git = line.Add("--git", "[RANGE]", arguments.range,
                        "Scan the lines that commits added: all, or such as main..HEAD");
  git.MayLackValue().Excludes(staged);
  line.Add("-f,--format", "", arguments.format, "Of the report, on standard output")
      .OneOf({"text", "json", "sarif"});
  line.AddFlag("--show-secrets", arguments.shows_secrets, "Do not redact them");
  line.Add("-b,--baseline,--baseline-path", "FILE", arguments.baseline,
           "Hide the findings of this earlier JSON report");
  line.Add("-i,--gitleaks-ignore-path", "PATH", arguments.ignore_file,
           "A .gitleaksignore, or its folder, in place of the working directory's");
  line.AddFlag("--ignore-gitleaks-allow", arguments.ignores_marker,
               "Also report lines that have gitleaks:allow");
  line.Add("--provider", "ID", arguments.provider, "An id from kiln-info, gpu, cpu, all or host");
  line.AllowPaths();
  line.SetFooter(
      "Then any files and folders; standard input is -. With none, it scans what is piped in, or "
      "else\n"
      "the working directory. With --staged or --git, a path is the repository's folder.");
  if (!line.Parse(argc, argv)) return std::nullopt;

  if (is_staged) arguments.mode = Arguments::Mode::kStaged;
  if (git.was_given()) arguments.mode = Arguments::Mode::kHistory;
  arguments.paths = line.Paths();
  CompletePaths(arguments);
  return arguments;
}

}  // namespace kiln::impl::tools::secrets
