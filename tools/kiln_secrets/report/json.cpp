#include "kiln_secrets/filter/ignore_list.hpp"
#include "kiln_secrets/report/json_list.hpp"
#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// Returns a double that prints with no more digits than the float has.
double AsShortDouble(float number) { return std::stod(fmt::format("{}", number)); }

class JsonPrinter : public Report {
 public:
  void Add(const Finding& finding) override {
    static const Commit kNone;
    const Commit& commit = finding.origin->commit ? *finding.origin->commit : kNone;
    Json item;
    item["RuleID"] = finding.rule->id;
    item["Description"] = finding.rule->description;
    item["StartLine"] = finding.start.line;
    item["EndLine"] = finding.end.line;
    item["StartColumn"] = finding.is_of_path() ? 0 : finding.start.column;
    item["EndColumn"] = finding.end.column - 1;
    item["Match"] = JsonText(finding.match);
    item["Secret"] = JsonText(finding.secret);
    item["File"] = JsonText(finding.origin->path);
    item["SymlinkFile"] = "";
    item["Commit"] = commit.hash;
    item["Entropy"] = AsShortDouble(finding.entropy);
    item["Author"] = JsonText(commit.author);
    item["Email"] = JsonText(commit.email);
    item["Date"] = commit.date;
    item["Message"] = JsonText(commit.message);
    item["Tags"] = finding.rule->tags;
    item["Fingerprint"] = JsonText(FingerprintOf(finding));
    list_.Add(item);
  }

  void Finish(bool /*is_complete*/) override {
    list_.Close();
    fmt::print("\n");
  }

 private:
  JsonList list_;
};

}  // namespace

std::unique_ptr<Report> JsonReport() { return std::make_unique<JsonPrinter>(); }

}  // namespace kiln::impl::tools::secrets
