#include "kiln_secrets/report/reporter.hpp"

#include <cerrno>
#include <cstring>

#include "reading/text_file.hpp"

namespace kiln::impl::tools {
namespace {

void RefuseToOverwriteInput(const Arguments& arguments, const secrets::Config& config) {
  Words inputs = arguments.paths;
  inputs.insert(inputs.end(), config.files.begin(), config.files.end());
  inputs.insert(inputs.end(), {arguments.baseline, arguments.ignore_file});
  const Path report = ToPath(arguments.report_file);
  for (const std::string& input : inputs) {
    std::error_code error;
    if (is_regular_file(report, error) && equivalent(report, ToPath(input), error))
      Reject(arguments.report_file, 0, "this scan reads it, so the report needs another file");
  }
}

std::unique_ptr<Report> MakeReport(const Arguments& arguments, const secrets::Config& config,
                                   std::FILE* file) {
  if (arguments.format == "json") return JsonReport(file);
  if (arguments.format == "csv") return CsvReport(file);
  if (arguments.format == "junit") return JunitReport(file);
  if (arguments.format == "sarif") return SarifReport(file, config);
  return TextReport(file, file == stdout && !arguments.is_colourless);
}

}  // namespace

Reporter::Reporter(const Arguments& arguments, const secrets::Config& config,
                   const Repository* repository)
    : file_name_(arguments.report_file),
      file_(nullptr, [](std::FILE* file) { return std::fclose(file); }) {
  if (repository != nullptr && (arguments.format != "text" || !arguments.platform.empty()))
    links_ = Links(*repository, arguments.platform);
  if (!file_name_.empty()) {
    RefuseToOverwriteInput(arguments, config);
    file_.reset(std::fopen(file_name_.c_str(), "wb"));
    if (!file_) Reject(file_name_, 0, std::strerror(errno));
    if (arguments.is_verbose) reports_.push_back(TextReport(stdout, !arguments.is_colourless));
  }
  reports_.push_back(MakeReport(arguments, config, file_ ? file_.get() : stdout));
  if (!arguments.shows_secrets) redactor_.emplace(/*hashes=*/arguments.format == "json");
}

void Reporter::Conceal(const secrets::Finding& finding) {
  if (!redactor_) return;
  redactor_->Conceal(finding.secret);
  redactor_->Conceal(finding.encoded);
  if (finding.is_of_path()) return;
  if (finding.credential() != finding.secret) redactor_->Conceal(finding.credential());
  // Some rules take a user's name and password together.
  const size_t colon = finding.secret.find(':');
  if (colon == std::string::npos) return;
  const std::string password = finding.secret.substr(colon + 1);
  redactor_->Conceal(password.substr(0, password.find_last_not_of("\"'") + 1));
}

void Reporter::Add(secrets::Finding finding) {
  Entry entry{std::move(finding)};
  if (const std::string known = entry.credential(); !secrets::IsGuessable(known))
    entry.digest = secrets::DigestOf(known);
  if (redactor_) {
    redactor_->Hold(entry);
  } else {
    Write(entry);
  }
}

void Reporter::Write(Entry& entry) {
  if (entry.is_of_path()) entry.match = "file detected: " + entry.origin->path;
  entry.url = links_.To(entry);
  EraseProgressLine();
  for (const std::unique_ptr<Report>& report : reports_) report->Add(entry);
}

void Reporter::Finish(Coverage& coverage) {
  EraseProgressLine();
  if (redactor_) std::move(*redactor_).Release([this](Entry& entry) { Write(entry); }, coverage);
  for (const std::unique_ptr<Report>& report : reports_) report->Finish(coverage);
  if (file_ && std::fclose(file_.release()) != 0)
    Fail(KILN_ERROR_IO, "cannot write {}: {}", Quote(file_name_), std::strerror(errno));
}

}  // namespace kiln::impl::tools
