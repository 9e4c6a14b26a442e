#include <cctype>

#include "kiln_secrets/filter/ignore_list.hpp"
#include "kiln_secrets/report/json_list.hpp"
#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools::secrets {
namespace {

std::string UriOf(const std::string& path) {
  const bool is_absolute = ToPath(path).is_absolute();
  std::string uri;
  if (is_absolute) uri = path.starts_with('/') ? "file://" : "file:///";
  // In a relative reference, a colon would end a scheme.
  const std::string_view plain = is_absolute ? "/-._~:" : "/-._~";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = std::isalnum(byte) != 0 || plain.find(c) != std::string::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In a message, SARIF reads square brackets as a link, and braces as a placeholder.
Json SarifMessage(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']') escaped += '\\';
    if (c == '{' || c == '}') escaped += c;
    escaped += c;
  }
  return {{"text", JsonText(escaped)}};
}

Json ToolOf(const Config& config) {
  Json rules = Json::array();
  for (const auto& [id, rule] : config.rules) {
    Json entry{{"id", id}};
    entry["shortDescription"] = SarifMessage(rule.description.empty() ? id : rule.description);
    entry["properties"]["tags"] = std::set(rule.tags.begin(), rule.tags.end());
    rules.push_back(std::move(entry));
  }
  return {{"driver", {{"name", "kiln-secrets"}, {"version", kiln_version()}, {"rules", rules}}}};
}

// SARIF's columns count characters, and its end is exclusive.
Json RegionOf(const Finding& finding) {
  if (finding.is_of_path()) return {{"startLine", finding.start.line}};
  return {{"startLine", finding.start.line},
          {"startColumn", finding.start.character},
          {"endLine", finding.end.line},
          {"endColumn", finding.end.character},
          {"snippet", {{"text", JsonText(finding.match)}}}};
}

class SarifPrinter : public Report {
 public:
  explicit SarifPrinter(const Config& config) {
    fmt::print(
        R"({{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", )"
        R"("runs": [{{"tool": {}, "columnKind": "unicodeCodePoints", "results": )",
        Dump(ToolOf(config), 1));
  }

  void Add(const Finding& finding) override {
    const std::string path = ShownPath(*finding.origin);
    const std::string commit = finding.commit();
    Json location;
    location["physicalLocation"]["artifactLocation"]["uri"] = UriOf(path);
    location["physicalLocation"]["region"] = RegionOf(finding);
    Json result;
    result["ruleId"] = finding.rule->id;
    result["level"] = "error";
    result["message"] =
        SarifMessage(fmt::format("{} found a secret in {}{}.", finding.rule->id, path,
                                 commit.empty() ? "" : " at commit " + commit));
    result["locations"].push_back(std::move(location));
    result["partialFingerprints"]["gitleaksFingerprint/v1"] = JsonText(FingerprintOf(finding));
    if (!commit.empty()) result["partialFingerprints"]["commitSha"] = commit;
    results_.Add(result);
  }

  void Finish(bool is_complete) override {
    results_.Close();
    fmt::print(", \"invocations\": [{{\"executionSuccessful\": {}}}]}}]}}\n", is_complete);
  }

 private:
  JsonList results_;
};

}  // namespace

std::unique_ptr<Report> SarifReport(const Config& config) {
  return std::make_unique<SarifPrinter>(config);
}

}  // namespace kiln::impl::tools::secrets
