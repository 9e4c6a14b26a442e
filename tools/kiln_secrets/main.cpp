// kiln-secrets: the findings of a gitleaks config. docs/internals/scanning.md describes the stages.
#include "common/os/process.hpp"
#include "kiln_secrets/input.hpp"
#include "kiln_secrets/pipeline.hpp"

namespace kiln::impl::tools::secrets {
namespace {

constexpr int kExitFindings = 1;
constexpr int kExitError = 2;

std::unique_ptr<Report> MakeReport(const Arguments& arguments, const Config& config) {
  std::unique_ptr<Report> report = TextReport();
  if (arguments.format == "json") report = JsonReport();
  if (arguments.format == "sarif") report = SarifReport(config);
  return arguments.shows_secrets ? std::move(report) : Redacting(std::move(report));
}

int FindSecrets(const Arguments& arguments) {
  // On one terminal, a line of progress would be drawn over the JSON's unfinished line.
  Progress progress(/*is_quiet=*/arguments.format != "text" && IsTerminal(stdout));
  Scanner scanner(arguments.provider);
  Input input(arguments);
  const Config config = LoadConfig({.chosen = arguments.config,
                                    .default_config = arguments.default_config,
                                    .folders = input.ConfigFolders()});
  const IgnoreList ignore_list(arguments.ignore_file, input.Folders());
  const Baseline baseline(arguments.baseline);
  FileFilter& source = input.Open(config);
  const Admission admission(config);
  scanner.SetRules(admission.compiled());

  const std::unique_ptr<Report> report = MakeReport(arguments, config);
  Pipeline pipeline({.scanner = scanner,
                     .admission = admission,
                     .policy = {.config = &config, .obeys_marker = !arguments.ignores_marker},
                     .ignore_list = ignore_list,
                     .baseline = baseline,
                     .report = *report,
                     .progress = progress});
  ForEachBatch(source, 4 * kMiB, std::bind_front(&Scanner::card, &scanner),
               [&](const Batch& batch) { pipeline.Add(batch); });
  pipeline.Finish();

  Progress::Tally& tally = progress.tally();
  tally.allowed_paths = input.allowed_paths();
  tally.binary_files = source.binary_files();
  EraseProgressLine();
  report->Finish(tally.errors == 0);
  if (tally.bytes == 0 && arguments.mode != Arguments::Mode::kStaged)
    Say("warning: there was nothing to scan");
  progress.Summarise();
  if (tally.errors != 0) return kExitError;
  return tally.findings != 0 ? kExitFindings : 0;
}

}  // namespace
}  // namespace kiln::impl::tools::secrets

int main(int argc, char** argv) {
  using namespace kiln::impl::tools::secrets;
  const auto run = [&] {
    const auto arguments = kiln::impl::tools::secrets::ParseArguments(argc, argv);
    return arguments ? FindSecrets(*arguments) : 0;
  };
  return kiln::impl::tools::RunTool("kiln-secrets", run, kExitError);
}
