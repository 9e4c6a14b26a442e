#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools {
namespace {

std::string Xml(std::string_view text) {
  std::string escaped;
  const std::string printable = Printable(text, "\t\r\n");
  for (std::string_view rest = printable; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      // XML has no way to write these two.
      escaped += "\xef\xbf\xbd";
      rest.remove_prefix(2);
    } else if (std::string_view("<>&\"\t\r\n").find(rest.front()) != std::string::npos) {
      escaped += fmt::format("&#{};", int{rest.front()});
    } else {
      escaped += rest.front();
    }
  }
  return escaped;
}

// The counts come first in the file, so the cases wait for them.
class JunitPrinter : public Report {
 public:
  using Report::Report;

  void Add(const Entry& entry) override {
    const std::string commit = entry.origin->commit_hash();
    const std::string message = fmt::format("{} has detected a secret in file {}, line {}{}.",
                                            entry.rule->id, entry.origin->path, entry.start.line,
                                            commit.empty() ? "" : ", at commit " + commit);
    cases_.Append(
        fmt::format("  <testcase classname=\"{0}\" file=\"{1}\" name=\"{2}\">\n"
                    "   <failure message=\"{2}\" type=\"{0}\">{3}</failure>\n  </testcase>\n",
                    Xml(entry.rule->description), Xml(entry.origin->path), Xml(message),
                    Xml(Dump(ToJson(entry), -1))));
    ++failures_;
  }

  void Finish(const Coverage& coverage) override {
    for (const std::string& error : coverage.errors) {
      cases_.Append(
          fmt::format("  <testcase classname=\"kiln-secrets\" name=\"{0}\">\n   <error "
                      "message=\"{0}\"/>\n  </testcase>\n",
                      Xml(error)));
    }
    fmt::print(file_,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
               " <testsuite name=\"kiln-secrets\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
               failures_ + coverage.errors.size(), failures_, coverage.errors.size());
    const secrets::Text cases = std::move(cases_).Finish();
    std::vector<char> buffer;
    for (uint64_t at = 0; at < cases.size(); at += kMiB) {
      fmt::print(file_, "{}", cases.Read({.start = at, .end = at + kMiB}, buffer));
    }
    fmt::print(file_, " </testsuite>\n</testsuites>\n");
  }

 private:
  secrets::Spool cases_;
  uint64_t failures_ = 0;
};

}  // namespace

std::unique_ptr<Report> JunitReport(std::FILE* file) {
  return std::make_unique<JunitPrinter>(file);
}

}  // namespace kiln::impl::tools
