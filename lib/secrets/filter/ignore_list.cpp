#include "secrets/filter/ignore_list.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "reading/text_file.hpp"

namespace kiln::impl::secrets {
namespace {

namespace fs = std::filesystem;

std::string PlaceOf(const Origin& origin) {
  return origin.commit_hash().empty() ? origin.path : origin.commit_hash() + ":" + origin.path;
}

}  // namespace

std::string FingerprintOf(const Finding& finding) {
  return fmt::format("{}:{}:{}", PlaceOf(*finding.origin), finding.rule->id, finding.start.line);
}

std::string WithSlashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

std::string FullPathOf(const std::string& path) {
  std::error_code error;
  const Path full = fs::weakly_canonical(fs::absolute(ToPath(path), error), error);
  return WithSlashes(error ? path : ToText(full));
}

void IgnoreList::ReadIn(const std::string& folder) {
  const Path path = (ToPath(folder) / ".gitleaksignore").lexically_normal();
  if (std::error_code error; fs::is_regular_file(path, error)) Read(ToText(path));
}

void IgnoreList::Read(const std::string& file) {
  const std::string folder = FullPathOf(ToText(ToPath(file).parent_path() / "."));
  if (!files_.insert(folder + ToText(ToPath(file).filename())).second) return;
  AnyLine(ReadTextFile(file), [&](std::string_view line, uint64_t number) {
    const std::string entry = WithSlashes(std::string(Trim(line)));
    if (entry.empty() || entry.starts_with('#')) return false;
    const auto fields = std::ranges::count(entry, ':') + 1;
    const std::string last = entry.substr(entry.rfind(':') + 1);
    const bool ends_in_number =
        !last.empty() && last.find_first_not_of("0123456789") == std::string::npos;
    if (fields < 3 || fields > 4 || !ends_in_number) {
      warnings_.push_back(AtLine(file, number) +
                          ": this does not look like a fingerprint: path:rule:line, or "
                          "commit:path:rule:line");
    }
    fingerprints_.insert(entry);
    fingerprints_.insert(WithSlashes(ToText((ToPath(folder) / ToPath(entry)).lexically_normal())));
    return false;
  });
}

bool IgnoreList::Has(const Finding& finding, const std::string& place) const {
  const std::string start = WithSlashes(fmt::format("{}:{}:", place, finding.rule->id));
  if (!finding.is_of_path())
    return fingerprints_.contains(start + std::to_string(finding.start.line));
  // Releases of gitleaks differ in the line that they give the finding of a path.
  const auto entry = fingerprints_.lower_bound(start);
  return entry != fingerprints_.end() && entry->starts_with(start);
}

bool IgnoreList::Has(const Finding& finding) const {
  if (fingerprints_.empty()) return false;
  const Origin& origin = *finding.origin;
  if (Has(finding, origin.path)) return true;
  if (origin.commit) return Has(finding, PlaceOf(origin));
  return !origin.path.empty() && Has(finding, FullPathOf(origin.path));
}

}  // namespace kiln::impl::secrets
