#include "kiln_secrets/filter/ignore_list.hpp"

#include <algorithm>

#include "common/text_file.hpp"
#include "core/text.hpp"

namespace kiln::impl::tools::secrets {
namespace {

namespace fs = std::filesystem;

std::string BeforeLineNumber(const Finding& finding, const std::string& commit) {
  return fmt::format("{}{}{}:{}:", commit, commit.empty() ? "" : ":", finding.origin->path,
                     finding.rule->id);
}

std::string WithSlashes(std::string fingerprint) {
  std::ranges::replace(fingerprint, '\\', '/');
  return fingerprint;
}

}  // namespace

std::string FingerprintOf(const Finding& finding) {
  return BeforeLineNumber(finding, finding.commit()) + std::to_string(finding.start.line);
}

IgnoreList::IgnoreList(const std::string& chosen, const std::vector<std::string>& folders) {
  std::error_code error;
  std::vector<std::string> places = folders;
  if (chosen.empty() || fs::is_directory(ToPath(chosen), error)) {
    places.push_back(chosen.empty() ? "." : chosen);
  } else {
    Read(chosen);
  }
  std::set<Path> seen;
  for (const std::string& folder : places) {
    const Path path = ToPath(folder) / ".gitleaksignore";
    if (fs::is_regular_file(path, error) && seen.insert(fs::canonical(path, error)).second)
      Read(ToText(path));
  }
}

void IgnoreList::Read(const std::string& path) {
  AnyLine(ReadTextFile(path), [&](std::string_view line, uint64_t number) {
    const std::string_view entry = Trim(line);
    if (entry.empty() || entry.starts_with('#')) return false;
    const auto fields = std::ranges::count(entry, ':') + 1;
    const std::string_view last = entry.substr(entry.rfind(':') + 1);
    const bool ends_in_number =
        !last.empty() && last.find_first_not_of("0123456789") == std::string::npos;
    if (fields < 3 || fields > 4 || !ends_in_number) {
      Warn(path, number,
           "this does not look like a fingerprint: path:rule:line, or commit:path:rule:line");
    }
    fingerprints_.insert(WithSlashes(std::string(entry)));
    return false;
  });
}

bool IgnoreList::Has(const Finding& finding, const std::string& commit) const {
  const std::string start = WithSlashes(BeforeLineNumber(finding, commit));
  if (!finding.is_of_path())
    return fingerprints_.contains(start + std::to_string(finding.start.line));
  // Releases of gitleaks differ in the line that they give the finding of a path.
  const auto entry = fingerprints_.lower_bound(start);
  return entry != fingerprints_.end() && entry->starts_with(start);
}

bool IgnoreList::Has(const Finding& finding) const {
  return !fingerprints_.empty() && (Has(finding, "") || Has(finding, finding.commit()));
}

}  // namespace kiln::impl::tools::secrets
