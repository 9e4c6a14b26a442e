#include "kiln_secrets/flags.hpp"

#include <algorithm>

#include "common/command_line.hpp"
#include "common/tool.hpp"

namespace kiln::impl::tools {
namespace {

// gitleaks' parser also takes -f=json.
Words RespelledForCli11(const Words& line) {
  Words words;
  bool is_past_flags = false;
  for (const std::string& word : line) {
    is_past_flags = is_past_flags || word == "--";
    const bool is_short = word.size() > 3 && word[0] == '-' && word[2] == '=';
    if (!is_past_flags && is_short && word[1] == 'v') {
      words.push_back("--verbose" + word.substr(2));
    } else if (!is_past_flags && is_short) {
      words.insert(words.end(), {word.substr(0, 2), word.substr(3)});
    } else {
      words.push_back(word);
    }
  }
  return words;
}

template <typename Number>
auto NumberUpTo(uint64_t highest) {
  return [=](std::string_view name, std::string_view text) {
    return static_cast<Number>(ParseNumber(name, text, 0, highest));
  };
}

std::string AsGiven(std::string_view /*name*/, const std::string& text) { return text; }

void AddInputFlags(CommandLine& line, Flags& flags) {
  Arguments& arguments = flags.arguments;
  line.AddFlag("--staged", flags.staged, "Scan what the next commit would bring");
  line.AddFlag("--pre-commit", flags.pre_commit, "Scan changes that are not staged");
  line.AddFlag("--pre-push", flags.pre_push,
               "As a pre-push hook, scan the commits that the remote lacks");
  line.Add("--log-opts", "OPTIONS", flags.log_options, AsGiven,
           "Scan the commits that git log lists with these");

  line.Add("-s,--source", "PATH", flags.source,
           "The path, as gitleaks' detect and protect take it");
  line.AddFlag("--no-git", flags.no_git, "With detect, scan files");
  line.AddFlag("--pipe", flags.pipe, "Scan standard input");
  line.AddFlag("--follow-symlinks", arguments.follows_links, "Scan the files that links lead to");
  const auto megabytes = [](std::string_view name, std::string_view text) {
    const uint64_t count = ParseNumber(name, text, 0, UINT32_MAX);
    return count == 0 ? kUnlimited : count * 1'000'000;
  };
  line.Add("--max-target-megabytes", "N", arguments.limits.file_bytes, megabytes,
           "Skip larger files");
  line.Add("--max-archive-depth", "N", arguments.limits.archive_depth, NumberFrom(0, 100),
           "Skip archives that lie deeper; by default, more than 8 deep is an error");
  line.Add("--max-archive-bytes", "SIZE", arguments.limits.archive_bytes, ParseBytes,
           "Unpack no more of an archive; by default, more than 512 MiB and 100 times its size is "
           "an error");
  line.Add("--max-decode-depth", "N", arguments.decode_depth, NumberUpTo<uint32_t>(100),
           "Rounds of decoding; the default is 5");
  line.Add("--timeout", "SECONDS", arguments.timeout, NumberFrom(0, UINT32_MAX),
           "End a longer scan with an error");
  line.Add("--provider", "ID", arguments.provider, "An id from kiln-info, gpu, cpu, all or host");
}

void AddRuleFlags(CommandLine& line, Arguments& arguments) {
  line.Add("-c,--config", "FILE", arguments.config,
           "Else GITLEAKS_CONFIG, GITLEAKS_CONFIG_TOML, the folder's .gitleaks.toml, the default, "
           "or the built-in rules");
  line.Add(
      "--default-config", "FILE", arguments.default_config,
      "gitleaks' default config, which Kiln does not ship; or set KILN_SECRETS_DEFAULT_CONFIG");
  line.Add("--enable-rule", "ID", arguments.enabled_rules, "Report only these rules")
      .OneWordEach()
      .SplitAtCommas();
  line.Add("-b,--baseline,--baseline-path", "FILE", arguments.baseline,
           "Hide the findings of this earlier JSON report");
  line.Add("-i,--gitleaks-ignore-path", "PATH", arguments.ignore_file,
           "A .gitleaksignore, or its folder, in place of the working directory's");
  line.AddFlag("--ignore-gitleaksignore", arguments.ignores_ignore_files,
               "Read no .gitleaksignore but the one that -i names");
  line.AddFlag("--ignore-gitleaks-allow", arguments.ignores_marker,
               "Also report lines that have gitleaks:allow");
}

void AddReportFlags(CommandLine& line, Flags& flags) {
  Arguments& arguments = flags.arguments;
  line.Add("-f,--format,--report-format", "NAME", arguments.format,
           "text, json, csv, junit or sarif");
  line.Add("-r,--report-path", "FILE", arguments.report_file,
           "Write the report there, by default in the format that its name ends with");
  line.AddFlag("-v,--verbose", arguments.is_verbose, "With a report file, also print the findings");
  line.AddFlag("--show-secrets", arguments.shows_secrets, "Do not redact them");
  line.Add("--exit-code", "N", arguments.findings_status, NumberUpTo<int>(255),
           "The status for findings; the default is 1");
  line.Add("--platform", "NAME", arguments.platform,
           "For links to commits: github, gitlab, gitea, bitbucket, azuredevops or none");
  line.AddFlag("--no-color", arguments.is_colourless, "As NO_COLOR does");
  const auto is_quiet = [](std::string_view /*name*/, const std::string& level) {
    return Lower(level).starts_with("err") || Lower(level) == "fatal";
  };
  line.Add("-l,--log-level", "LEVEL", arguments.is_quiet, is_quiet,
           "With error or fatal, print no progress and no summary");
  line.Add("--report-template", "", flags.report_template, "").Hidden();
}

}  // namespace

Words WithoutEmptyValues(const Words& line) {
  const std::set<std::string> flags{"-c",           "--config",
                                    "-b",           "--baseline-path",
                                    "-r",           "--report-path",
                                    "-f",           "--report-format",
                                    "-i",           "--gitleaks-ignore-path",
                                    "-s",           "--source",
                                    "--log-opts",   "--platform",
                                    "--enable-rule"};
  Words words;
  for (const std::string& word : line) {
    const bool has_empty_value =
        word.ends_with('=') && flags.contains(word.substr(0, word.size() - 1));
    if (word.empty() && !words.empty() && flags.contains(words.back())) words.pop_back();
    if (!word.empty() && !has_empty_value) words.push_back(word);
  }
  return words;
}

std::optional<Flags> ParseFlags(Words words) {
  Flags flags;
  CommandLine line(
      "kiln-secrets",
      "Finds secrets, by built-in rules or a gitleaks config, and says where they are.\n"
      "Exits with 0 if there are none, 1 if there are some, and 2 after any error.");
  line.TakeLastOfRepeats();
  std::string range;
  Option git =
      line.Add("--git", "[RANGE]", range, "Scan what commits brought: all, or such as main..HEAD");
  git.MayLackValue();
  AddInputFlags(line, flags);
  AddRuleFlags(line, flags.arguments);
  AddReportFlags(line, flags);
  std::string redaction = "100";
  line.AddFlag("--redact{100}", redaction, "They are by default; --redact=0 shows them");
  bool no_banner = false;
  line.AddFlag("--no-banner", no_banner, "").Hidden();
  std::string profiling;
  line.Add("--diagnostics,--diagnostics-dir", "", profiling, "").Hidden();
  line.AllowPaths();
  line.SetFooter(
      "Then any files and folders, by default the working directory; standard input is -. With "
      "git,\na path is the repository's folder. gitleaks' commands work too: git, dir, stdin, "
      "detect,\nprotect and version. A path of such a name goes after --.");

  words = RespelledForCli11(words);
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  if (!line.Parse(static_cast<int>(pointers.size()), pointers.data())) return std::nullopt;

  if (git.was_given()) flags.git = range;
  if (ParseNumber("--redact", redaction) == 0) flags.arguments.shows_secrets = true;
  if (!profiling.empty()) Say("warning: --diagnostics is for Go's profilers, and is ignored");
  flags.words = line.Paths();
  flags.may_have_command = !line.AreAllPathsMarked();
  return flags;
}

}  // namespace kiln::impl::tools
