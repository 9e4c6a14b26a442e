#include "secrets/filter/baseline.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "reading/text_file.hpp"
#include "secrets/filter/ignore_list.hpp"
#include "secrets/filter/redact.hpp"
#include "secrets/locate/repaired.hpp"

namespace kiln::impl::secrets {
namespace {

constexpr std::string_view kRemedy = "a baseline is a report from --format json, or from gitleaks";
// Entries whose path holds a redacted secret are all kept under this one.
constexpr const char* kAnyPath = "\n";

std::string AsInJson(std::string_view bytes) { return std::string(Repaired(bytes).text()); }

std::string PathAsInJson(std::string_view path) { return WithSlashes(AsInJson(path)); }

bool Exists(const Path& path) {
  // An archive's members are not looked for.
  const std::string text = ToText(path);
  std::error_code error;
  return std::filesystem::exists(ToPath(text.substr(0, text.find('!'))), error);
}

// Returns a path within the scanned folders, for a report that names the folder in another way.
std::string GuessPathInFolder(const std::string& path, const std::vector<std::string>& folders) {
  for (size_t start = 0; start < path.size();
       start = std::min(path.find('/', start), path.size()) + 1) {
    std::string rest = path.substr(start);
    const auto holds_it = [&](const auto& folder) { return Exists(ToPath(folder) / ToPath(rest)); };
    if (ToPath(rest).is_relative() && std::ranges::any_of(folders, holds_it)) return rest;
  }
  return path;
}

// Compares what lies before the first redaction and after the last.
bool MayBe(std::string_view redacted, std::string_view path) {
  return path.starts_with(redacted.substr(0, redacted.find(kRedacted))) &&
         path.ends_with(redacted.substr(redacted.rfind(kRedacted) + kRedacted.size()));
}

}  // namespace

// One finding of the report. Its messages never quote a value, which may be a secret.
class Baseline::Item {
 public:
  Item(const nlohmann::json& json, const std::string& file, size_t number)
      : json_(json), file_(file), number_(number) {}

  [[nodiscard]] bool Has(const char* field) const {
    return json_.contains(field) && !json_[field].is_null();
  }
  [[nodiscard]] std::string Text(const char* field, bool is_needed = false) const {
    if (!is_needed && !Has(field)) return "";
    if (!Has(field) || !json_[field].is_string()) Refuse(field, "a text");
    return json_[field];
  }
  [[nodiscard]] uint64_t Count(const char* field) const {
    if (!Has(field) || !json_[field].is_number_unsigned()) Refuse(field, "a whole number");
    return json_[field];
  }
  [[nodiscard]] float Real(const char* field) const {
    if (Has(field) && !json_[field].is_number()) Refuse(field, "a number");
    return Has(field) ? json_[field].get<float>() : 0;
  }
  [[noreturn]] void Refuse(const char* field, const char* kind) const {
    Reject(file_, 0,
           fmt::format("finding {} needs {} as its {}; {}", number_, kind, field, kRemedy));
  }

 private:
  const nlohmann::json& json_;
  const std::string& file_;
  size_t number_;
};

Baseline::Baseline(const std::string& file, const std::vector<std::string>& folders) {
  nlohmann::json report;
  try {
    report = nlohmann::json::parse(ReadTextFile(file, 1024 * kMiB));
  } catch (const nlohmann::json::parse_error& error) {
    // The JSON parser's own message would quote the text.
    Reject(file, 0, fmt::format("it is not valid JSON at byte {}; {}", error.byte, kRemedy));
  } catch (const nlohmann::json::out_of_range&) {
    Reject(file, 0, fmt::format("it has a number that is too large; {}", kRemedy));
  }
  if (!report.is_array()) Reject(file, 0, fmt::format("it is not a list of findings; {}", kRemedy));
  for (size_t i = 0; i < report.size(); ++i) Add({report[i], file, i + 1}, folders);
}

void Baseline::Add(const Item& item, const std::vector<std::string>& folders) {
  const std::string rule = item.Text("RuleID", true);
  const std::string path = PathAsInJson(item.Text("File", true));
  const std::string commit = item.Text("Commit");
  const uint64_t line = item.Count("StartLine");
  Entry& entry = entries_.emplace_back(Entry{.secret = item.Text("Secret"),
                                             .match = item.Text("Match"),
                                             .start_column = item.Count("StartColumn"),
                                             .end_line = item.Count("EndLine"),
                                             .end_column = item.Count("EndColumn"),
                                             .entropy = item.Real("Entropy")});
  if (entry.match.starts_with("file detected: ")) entry.secret.clear();
  const std::string hash = item.Text("SecretHash");
  const std::optional<Salt> salt = Salt::In(hash);
  if (!hash.empty() && !salt) item.Refuse("SecretHash", "a hash that Kiln has written");
  // gitleaks can also redact just the end of a secret.
  const bool is_vague = !salt && (entry.secret == kRedacted || entry.secret.ends_with("..."));
  vague_entries_ += is_vague ? 1 : 0;

  std::set<std::string> spellings{path};
  if (item.Has("FileInFolder")) {
    entry.file = PathAsInJson(item.Text("FileInFolder"));
    // If the folder is still there under the name that it had, another folder is not that one.
    const bool is_still_there =
        commit.empty() && entry.file != path && ToPath(path).is_relative() && Exists(ToPath(path));
    if (!is_still_there)
      spellings.insert(entry.file.find(kRedacted) != std::string::npos ? kAnyPath : entry.file);
  } else if (commit.empty() && !Exists(ToPath(path))) {
    spellings.insert(GuessPathInFolder(path, folders));
  }
  if (commit.empty() && !path.empty()) spellings.insert(FullPathOf(path));
  for (const std::string& spelling : spellings) {
    InFile& known = files_[{commit, rule, spelling}];
    if (salt) known.salts.insert(*salt);
    if (is_vague) known.vague_by_line.emplace(line, &entry);
    known.by_secret.emplace(salt ? hash : entry.secret, &entry);
  }
}

bool Baseline::Entry::IsAtPlaceOf(const Finding& finding) const {
  // gitleaks' columns are one too high on most lines, and it counts a byte order mark on the first.
  const auto is_near = [](uint64_t known, uint64_t own) {
    return known >= own && known <= own + 3;
  };
  // gitleaks gives no end to a match that runs into a last line without a newline.
  const bool ends_there = end_column == 0 || (end_line == finding.end.line &&
                                              is_near(end_column, finding.end.column - 1));
  // It also gives a decoded match wider columns.
  const bool is_there =
      finding.depth != 0 || (is_near(start_column, finding.start.column) && ends_there);
  return is_there && std::abs(entropy - finding.entropy) <= 1e-5F &&
         (secret == kRedacted ||
          AsInJson(finding.secret).starts_with(secret.substr(0, secret.size() - 3)));
}

std::string Baseline::HashOf(const std::string& secret, const Salt& salt) {
  if (!IsGuessable(secret)) return salt.HashOf(secret);
  std::string& hash = slow_hashes_[{salt, secret}];
  if (hash.empty()) hash = salt.HashOf(secret);
  return hash;
}

bool Baseline::TakeFrom(InFile& known, const Finding& finding) {
  const auto take = [](auto& entries, const auto& key, const auto& fits) {
    // Taken entries are erased, so that many copies of one secret do not take quadratic time.
    for (auto it = entries.lower_bound(key); it != entries.end() && it->first == key;) {
      Entry& entry = *it->second;
      if (!entry.is_taken && !fits(entry)) {
        ++it;
        continue;
      }
      it = entries.erase(it);
      if (!std::exchange(entry.is_taken, true)) return true;
    }
    return false;
  };
  const auto is_in_file = [&](const Entry& entry) {
    return entry.file.find(kRedacted) == std::string::npos ||
           MayBe(entry.file, PathAsInJson(finding.origin->path_in_folder()));
  };
  const auto has_hash = [&](const Salt& salt) {
    return take(known.by_secret, HashOf(finding.credential(), salt), is_in_file);
  };
  const auto has_all_of_it = [&](const Entry& entry) {
    return finding.is_of_path() || entry.match.empty() ||
           entry.match.find(AsInJson(finding.credential())) != std::string::npos;
  };
  return take(known.by_secret, AsInJson(finding.secret), has_all_of_it) ||
         std::ranges::any_of(known.salts, has_hash) ||
         take(known.vague_by_line, finding.start.line,
              [&](const Entry& entry) { return entry.IsAtPlaceOf(finding); });
}

bool Baseline::Take(const Finding& finding) {
  if (files_.empty()) return false;
  const Origin& origin = *finding.origin;
  const auto take_under = [&](const std::string& path) {
    const auto known = files_.find({origin.commit_hash(), finding.rule->id, PathAsInJson(path)});
    return known != files_.end() && TakeFrom(known->second, finding);
  };
  return take_under(origin.path) ||
         (!origin.commit && !origin.path.empty() && take_under(FullPathOf(origin.path))) ||
         take_under(origin.path_in_folder()) || take_under(kAnyPath);
}

}  // namespace kiln::impl::secrets
