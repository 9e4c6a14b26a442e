#include "kiln_secrets/report/report.hpp"
#include "secrets/filter/ignore_list.hpp"

namespace kiln::impl::tools {
namespace {

// Returns a double that prints with no more digits than the float has.
double AsShortDouble(float number) { return std::stod(fmt::format("{}", number)); }

class JsonPrinter : public Report {
 public:
  using Report::Report;

  void Add(const Entry& entry) override { list_.Add(ToJson(entry)); }

  void Finish(const Coverage& /*coverage*/) override {
    list_.Close();
    fmt::print(file_, "\n");
  }

 private:
  JsonList list_{file_};
};

}  // namespace

Json ToJson(const Entry& entry) {
  static const secrets::Commit kNone;
  const secrets::Commit& commit = entry.origin->commit ? *entry.origin->commit : kNone;
  Json item;
  item["RuleID"] = entry.rule->id;
  item["Description"] = entry.rule->description;
  item["StartLine"] = entry.start.line;
  item["EndLine"] = entry.end.line;
  item["StartColumn"] = entry.is_of_path() ? 0 : entry.start.column;
  item["EndColumn"] = entry.end.column - 1;
  item["Match"] = JsonText(entry.match);
  item["Secret"] = JsonText(entry.secret);
  item["File"] = JsonText(entry.origin->path);
  item["SymlinkFile"] = JsonText(entry.origin->link);
  item["Commit"] = commit.hash;
  if (!entry.url.empty()) item["Link"] = JsonText(entry.url);
  item["Entropy"] = AsShortDouble(entry.entropy);
  item["Author"] = JsonText(commit.author);
  item["Email"] = JsonText(commit.email);
  item["Date"] = commit.date;
  item["Message"] = JsonText(commit.message);
  item["Tags"] = entry.Tags();
  item["Fingerprint"] = JsonText(FingerprintOf(entry));
  if (!entry.secret_hash.empty()) {
    item["SecretHash"] = entry.secret_hash;
    item["FileInFolder"] = JsonText(entry.path_in_folder);
  }
  return item;
}

std::unique_ptr<Report> JsonReport(std::FILE* file) { return std::make_unique<JsonPrinter>(file); }

}  // namespace kiln::impl::tools
