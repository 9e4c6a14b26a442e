#include "kiln_secrets/report/links.hpp"
#include "kiln_secrets/report/report.hpp"
#include "secrets/filter/ignore_list.hpp"
#include "secrets/filter/secret_hash.hpp"

namespace kiln::impl::tools {
namespace {

std::string UriOf(const std::string& path) {
  // In a relative reference, a colon would end a scheme.
  if (!ToPath(path).is_absolute()) return PercentEncoded(path);
  return (path.starts_with('/') ? "file://" : "file:///") + PercentEncoded(path, "/-._~:");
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

Json ToolOf(const secrets::Config& config) {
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
Json RegionOf(const Entry& finding) {
  if (finding.is_of_path()) return {{"startLine", finding.start.line}};
  return {{"startLine", finding.start.line},
          {"startColumn", finding.start.character},
          {"endLine", finding.end.line},
          {"endColumn", finding.end.character},
          {"snippet", {{"text", JsonText(finding.match)}}}};
}

Json InvocationOf(const Coverage& coverage) {
  Json notes = Json::array();
  const auto note = [&](const char* level, const std::string& text) {
    notes.push_back({{"level", level}, {"message", SarifMessage(text)}});
  };
  note("note", "Scanned by " + coverage.rules);
  Json left_out = Json::object();
  for (const auto& [gap, count] : coverage.gaps) {
    left_out[WordsFor(gap).key] = count;
    note(gap <= secrets::Gap::kOwnFile ? "note" : "warning", Describe(gap, count));
  }
  for (const std::string& error : coverage.errors) note("error", error);
  return {{"executionSuccessful", coverage.errors.empty()},
          {"toolExecutionNotifications", notes},
          {"properties", {{"rules", JsonText(coverage.rules)}, {"leftOut", left_out}}}};
}

class SarifPrinter : public Report {
 public:
  SarifPrinter(std::FILE* file, const secrets::Config& config) : Report(file) {
    fmt::print(
        file_,
        R"({{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", )"
        R"("runs": [{{"tool": {}, "columnKind": "unicodeCodePoints", "results": )",
        Dump(ToolOf(config), 1));
  }

  void Add(const Entry& finding) override {
    const secrets::Origin& origin = *finding.origin;
    const std::string path = origin.link.empty() ? ShownPath(origin) : origin.link;
    const std::string commit = origin.commit_hash();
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
    result["partialFingerprints"] = FingerprintsOf(finding);
    const std::vector<std::string> tags = finding.Tags();
    result["properties"]["tags"] = std::set(tags.begin(), tags.end());
    results_.Add(result);
  }

  void Finish(const Coverage& coverage) override {
    results_.Close();
    fmt::print(file_, ", \"invocations\": [{}]}}]}}\n", Dump(InvocationOf(coverage), 1));
  }

 private:
  Json FingerprintsOf(const Entry& finding) {
    const secrets::Origin& origin = *finding.origin;
    // GitHub follows an alert by this one. Its own is a hash of the line, from which a weak
    // password could be guessed. This one also stays the same when the lines around it change.
    if (std::exchange(counted_path_, origin.path) != origin.path) counts_.clear();
    const std::string hash = secrets::DigestOf(
        fmt::format("{}\n{}\n{}\n{}", finding.rule->id, origin.path, finding.digest,
                    finding.digest.empty() ? origin.commit_hash() : ""));
    Json prints{{"primaryLocationLineHash", fmt::format("{}:{}", hash, ++counts_[hash])},
                {"gitleaksFingerprint/v1", JsonText(FingerprintOf(finding))}};
    if (!origin.commit) return prints;
    prints["commitSha"] = origin.commit->hash;
    prints["email"] = JsonText(origin.commit->email);
    prints["author"] = JsonText(origin.commit->author);
    prints["date"] = origin.commit->date;
    prints["commitMessage"] = JsonText(origin.commit->message);
    return prints;
  }

  JsonList results_{file_};
  std::string counted_path_;
  std::map<std::string, uint64_t> counts_;
};

}  // namespace

std::unique_ptr<Report> SarifReport(std::FILE* file, const secrets::Config& config) {
  return std::make_unique<SarifPrinter>(file, config);
}

}  // namespace kiln::impl::tools
