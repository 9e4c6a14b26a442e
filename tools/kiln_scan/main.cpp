// kiln-scan: which rules match which files, and where. It never prints what they matched.
#include "common/command_line.hpp"
#include "kiln_scan/spans.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::tools;

namespace {

// As a filter, like sed, it succeeds whether or not anything matches.
int ReplaceAll(Walker walker, const scan::Session& session, const std::string& text) {
  int status = 0;
  while (const std::optional<Walker::Entry> entry = walker.Next()) {
    try {
      if (!entry->error.empty()) throw Failure(KILN_ERROR_IO, entry->error);
      WriteReplaced(entry->path, session, text);
    } catch (const Failure& failure) {
      Say(fmt::format("{}: {}", Printable(entry->path), failure.what()));
      status = kExitTrouble;
    }
  }
  return status;
}

int ScanMain(int argc, char** argv) {
  std::string rule_file;
  std::string provider;
  scan::RuleOptions options;
  bool as_json = false;
  bool with_offsets = false;
  std::string replacement;
  CommandLine line("kiln-scan",
                   "Prints path<TAB>rule for each rule that matches somewhere in a file.\n"
                   "Exits with 0 if any did, 1 if none did, and 2 after any error.");
  line.Add("--rules", "FILE", rule_file,
           "Lines of id<TAB>regex, bare regexes, Hyperscan's id:/regex/flags, or a gitleaks TOML "
           "config (only its regexes apply)")
      .Required();
  line.AddFlag("--utf8", options.utf8,
               "Regexes take UTF-8 characters, as in Go, and not bytes; a config's always do");
  line.AddFlag("--skip-refused", options.skip_refused,
               "Report the rules that cannot be used, and go on without them");
  line.Add("--provider", "ID", provider, "An id from kiln-info, gpu, cpu, all or host");
  const Option json = line.AddFlag("--json", as_json, "One JSON object, with matches and errors");
  const Option offsets = line.AddFlag("--offsets", with_offsets,
                                      "Print path<TAB>rule<TAB>start<TAB>end for every match, in "
                                      "bytes from 0, with the end excluded");
  const Option replace = line.Add("--replace", "TEXT", replacement,
                                  "Print the input with TEXT in place of every match, and exit "
                                  "with 0 unless there is an error")
                             .Excludes(json)
                             .Excludes(offsets);
  line.AllowEmptyValue("--replace");
  line.AllowPaths();
  line.SetFooter("Then any files and folders. Standard input is - or no path at all.");
  if (!line.Parse(argc, argv)) return 0;
  std::vector<std::string> paths = line.Paths();
  if (paths.empty()) paths = {"-"};
  if (rule_file == "-" && std::ranges::count(paths, "-") != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "standard input cannot hold both the rules and the text");
  }

  Scanner scanner(provider);
  RuleFile file = ReadRules(rule_file);
  if (with_offsets || replace.was_given()) RequireExactSpans(file);
  const scan::Rules compiled = Compile(file, options);
  scanner.SetRules(compiled);
  if (replace.was_given()) return ReplaceAll(Walker(paths), scanner.SessionFor(0), replacement);

  Printer printer(file.rules, as_json);
  OffsetLister lister(scanner, printer);
  // A batch's spans are all in memory at once.
  ForEachBatch(Walker(paths), (with_offsets ? 2 : 16) * kMiB,
               std::bind_front(&Scanner::card, &scanner), [&](const Batch& batch) {
                 for (const Walker::Entry& unread : batch.errors) printer.Error(unread);
                 if (with_offsets) {
                   lister.Add(batch);
                 } else {
                   printer.Matches(batch.origins, scanner.Scan(batch));
                 }
               });
  return printer.Finish(compiled.skipped());
}

}  // namespace

int main(int argc, char** argv) {
  return RunTool("kiln-scan", [&] { return ScanMain(argc, argv); }, kExitTrouble);
}
