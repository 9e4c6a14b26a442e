#include "kiln_secrets/filter/candidates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "kiln_secrets/filter/allowlists.hpp"
#include "kiln_secrets/locate/repaired.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// Like gitleaks, this divides each distinct character's count by the length in bytes.
double EntropyOf(std::string_view secret) {
  std::array<uint64_t, 128> ascii{};
  std::map<std::string_view, uint64_t> others;
  const Repaired repaired(secret);
  for (std::string_view rest = repaired.text(); !rest.empty();) {
    const size_t length = Utf8Length(rest);
    ++(length == 1 ? ascii.at(rest.front()) : others[rest.substr(0, length)]);
    rest.remove_prefix(length);
  }
  double entropy = 0;
  const auto add = [&](uint64_t count) {
    const double share = static_cast<double>(count) / static_cast<double>(secret.size());
    if (count != 0) entropy -= share * std::log2(share);
  };
  for (const uint64_t count : ascii) add(count);
  for (const auto& [character, count] : others) add(count);
  return entropy;
}

Span WithoutOuterNewlines(std::string_view bytes) {
  const size_t start = bytes.find_first_not_of('\n');
  if (start == std::string_view::npos) return {.start = bytes.size(), .end = bytes.size()};
  return {.start = start, .end = bytes.find_last_not_of('\n') + 1};
}

Span SecretIn(std::string_view match, const Regex& regex, uint64_t secret_group) {
  const std::vector<Span> groups = regex.GroupsIn(match);
  if (secret_group != 0 && !groups.empty()) return groups[secret_group - 1];
  const auto group = std::ranges::find_if(groups, [](Span span) { return span.size() != 0; });
  return group != groups.end() ? *group : Span{.end = match.size()};
}

// A rule's group is not always what its author took for the secret, and more may follow it. So this
// runs on to the match's last letter or digit.
Span SensitivePart(std::string_view match, Span secret) {
  if (secret.size() == 0) return {.end = match.size()};
  uint64_t end = match.size();
  while (end > secret.end && !IsLetterOrDigit(match[end - 1])) --end;
  return {.start = secret.start, .end = end};
}

Span Shifted(Span span, uint64_t by) { return {.start = span.start + by, .end = span.end + by}; }

}  // namespace

Candidates::Candidates(const Rule& rule, const Fragment& fragment, const Policy& policy)
    : rule_(rule),
      fragment_(fragment),
      policy_(policy),
      lines_(fragment.text, fragment.origin->first_line) {
  if (rule.regex) {
    matches_.emplace(*rule.regex, fragment.text);
  } else {
    of_path_ = Finding{.rule = &rule,
                       .origin = fragment.origin,
                       .match = "file detected: " + fragment.origin->path};
  }
}

std::optional<Finding> Candidates::Next() {
  if (!matches_) return std::exchange(of_path_, std::nullopt);
  while (const std::optional<Matches::Match> match = matches_->Next()) {
    if (std::optional<Finding> finding = Examine(*match, matches_->regex())) return finding;
  }
  return std::nullopt;
}

std::optional<Finding> Candidates::Examine(const Matches::Match& located, const Regex& regex) {
  const Span trimmed = WithoutOuterNewlines(located.bytes);
  const std::string_view match = trimmed.In(located.bytes);
  const Span secret = SecretIn(match, regex, rule_.secret_group);
  const double entropy = EntropyOf(secret.In(match));
  if (rule_.entropy != 0 && entropy <= rule_.entropy) return std::nullopt;

  // gitleaks' line, and so its fingerprint, is the one after the first of any leading newlines.
  const Position start = lines_.MoveTo(located.start + std::min<uint64_t>(trimmed.start, 1));
  Span lines{.start = lines_.line_start()};
  const Span span = Shifted(trimmed, located.start);
  const Position end = lines_.MoveTo(span.end);
  lines.end = lines_.LineEnd();

  const Subjects subjects{
      .secret = secret.In(match), .match = match, .is_in_line = [&](const Regex& allowed) {
        return IsInLines(allowed, lines);
      }};
  static const Regex kMarker = Regex::Parse("gitleaks:allow");
  if (AnyAllows(rule_.allowlists, *fragment_.origin, &subjects) ||
      AnyAllows(policy_.config->allowlists, *fragment_.origin, &subjects) ||
      (policy_.obeys_marker && IsInLines(kMarker, lines))) {
    return std::nullopt;
  }
  return Finding{.rule = &rule_,
                 .origin = fragment_.origin,
                 .match = std::string(match),
                 .secret = std::string(subjects.secret),
                 .entropy = static_cast<float>(entropy),
                 .start = start,
                 .end = end,
                 .span = span,
                 .sensitive = Shifted(SensitivePart(match, secret), span.start)};
}

bool Candidates::IsInLines(const Regex& regex, Span lines) {
  if (lines != searched_lines_) is_in_searched_lines_.clear();
  searched_lines_ = lines;
  const auto [answer, is_new] = is_in_searched_lines_.emplace(&regex, false);
  if (is_new && lines.size() != 0) {
    answer->second = Matches(regex, fragment_.text.Slice(lines)).Next().has_value();
  }
  return answer->second;
}

}  // namespace kiln::impl::tools::secrets
