#include "kiln_secrets/filter/baseline.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "common/text_file.hpp"
#include "core/text.hpp"
#include "kiln_secrets/locate/repaired.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// gitleaks' columns are one too high on most lines, and it counts a byte order mark on the first.
constexpr uint64_t kMostColumnExcess = 3;

std::string AsInJson(std::string_view bytes) { return std::string(Repaired(bytes).text()); }

}  // namespace

Baseline::Baseline(const std::string& path) {
  if (path.empty()) return;
  constexpr std::string_view kRemedy =
      "a baseline is a report from --format json, or from gitleaks";
  try {
    const auto report = nlohmann::json::parse(ReadTextFile(path, 1024 * kMiB));
    if (!report.is_array())
      Reject(path, 0, fmt::format("it is not a list of findings; {}", kRemedy));
    for (const nlohmann::json& item : report) {
      Entry entry{.description = item.value("Description", ""),
                  .end_line = item.at("EndLine"),
                  .end_column = item.at("EndColumn"),
                  .entropy = item.value("Entropy", 0.0F),
                  .match = item.value("Match", ""),
                  .secret = item.value("Secret", "")};
      // Releases of gitleaks differ in the position that they give the finding of a path.
      const bool is_of_path = entry.match.starts_with("file detected: ");
      const uint64_t line = is_of_path ? 1 : item.at("StartLine").get<uint64_t>();
      const uint64_t column = is_of_path ? 1 : item.at("StartColumn").get<uint64_t>();
      entries_.emplace(
          Key(item.value("Commit", ""), item.at("File"), item.at("RuleID"), line, column),
          std::move(entry));
    }
  } catch (const nlohmann::json::parse_error& error) {
    // The JSON parser's own message would quote the text, which may be a secret.
    Reject(path, 0, fmt::format("it is not valid JSON at byte {}; {}", error.byte, kRemedy));
  } catch (const nlohmann::json::exception& error) {
    Reject(path, 0, fmt::format("{}; {}", Quote(error.what()), kRemedy));
  }
}

bool Baseline::Entry::Describes(const Finding& finding) const {
  if (description != finding.rule->description) return false;
  if (finding.is_of_path()) return true;
  // gitleaks gives no end to a match that runs into a last line without a newline.
  const uint64_t last_column = finding.end.column - 1;
  const bool ends_there =
      end_column == 0 || (end_line == finding.end.line && end_column >= last_column &&
                          end_column <= last_column + kMostColumnExcess);
  if (!ends_there || std::abs(entropy - finding.entropy) > 1e-5F) return false;

  const std::string own_secret = AsInJson(finding.secret);
  if (secret == own_secret) return match == AsInJson(finding.match);
  // gitleaks can also redact just the end of a secret.
  return secret == "REDACTED" ||
         (secret.ends_with("...") && own_secret.starts_with(secret.substr(0, secret.size() - 3)));
}

bool Baseline::Has(const Finding& finding) const {
  if (entries_.empty()) return false;
  const auto key = [&](uint64_t column) {
    return Key(finding.commit(), AsInJson(finding.origin->path), finding.rule->id,
               finding.start.line, column);
  };
  return std::any_of(entries_.lower_bound(key(finding.start.column)),
                     entries_.upper_bound(key(finding.start.column + kMostColumnExcess)),
                     [&](const auto& entry) { return entry.second.Describes(finding); });
}

}  // namespace kiln::impl::tools::secrets
