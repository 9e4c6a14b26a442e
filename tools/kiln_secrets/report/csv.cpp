#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools {
namespace {

std::string TextOf(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_number()) return value.dump();
  std::string joined;
  for (const Json& item : value)
    joined += fmt::format("{}{}", joined.empty() ? "" : " ", TextOf(item));
  return joined;
}

std::string Cell(const Json& value) {
  std::string text = Printable(TextOf(value), "\t\r\n");
  // A spreadsheet would take it for a formula.
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first != std::string::npos && text.find_first_of("=+-@", first) == first)
    text = fmt::format("'{}", text);
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos && !text.starts_with(' ')) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// As in gitleaks, a report without findings is empty.
class CsvPrinter : public Report {
 public:
  using Report::Report;

  void Add(const Entry& entry) override {
    Json fields = ToJson(entry);
    if (columns_.empty()) {
      columns_ = {"RuleID",    "Commit",  "File",        "SymlinkFile", "Secret", "Match",
                  "StartLine", "EndLine", "StartColumn", "EndColumn",   "Author", "Message",
                  "Date",      "Email",   "Fingerprint", "Tags"};
      if (fields.contains("Link")) columns_.emplace_back("Link");
      PrintRow([](const std::string& column) { return column; });
    }
    PrintRow([&](const std::string& column) { return Cell(fields[column]); });
  }

 private:
  void PrintRow(const auto& cell_in) const {
    for (const std::string& column : columns_) {
      fmt::print(file_, "{}{}", cell_in(column), &column == &columns_.back() ? '\n' : ',');
    }
  }

  std::vector<std::string> columns_;
};

}  // namespace

std::unique_ptr<Report> CsvReport(std::FILE* file) { return std::make_unique<CsvPrinter>(file); }

}  // namespace kiln::impl::tools
