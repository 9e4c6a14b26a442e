#include "secrets/filter/candidates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "secrets/filter/allowlists.hpp"
#include "secrets/filter/secret_hash.hpp"
#include "secrets/locate/repaired.hpp"

namespace kiln::impl::secrets {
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

// A rule's group is not always what its author took for the secret, and more may follow it. So this
// runs on to the match's last letter or digit.
Span SensitivePart(std::string_view match, Span secret) {
  if (secret.size() == 0) return {.end = match.size()};
  uint64_t end = match.size();
  while (end > secret.end && !IsLetterOrDigit(match[end - 1])) --end;
  return {.start = secret.start, .end = end};
}

bool IsIn(const Regex& regex, const Text& text) {
  if (text.size() > 64 * kKiB) return Matches(regex, text).Next().has_value();
  std::vector<char> buffer;
  return regex.IsFoundIn(text.Read({.end = text.size()}, buffer));
}

}  // namespace

bool Candidates::LineSearch::IsAround(Span span, const Regex& regex) {
  const Span lines = Around(span);
  if (std::exchange(searched_, lines) != lines) answers_.clear();
  const auto [answer, is_new] = answers_.emplace(&regex, false);
  if (is_new && lines.size() != 0) answer->second = IsIn(regex, text_.Slice(lines));
  return answer->second;
}

Candidates::Candidates(const Scope& scope, Which which)
    : scope_(scope),
      in_layer_(layer().text),
      in_original_(original()),
      starts_(original()),
      ends_(original()) {
  const auto wants = [wants_all = scope.depth == 0 || which == Which::kAll,
                      &patches = layer().patches](Span span) {
    return wants_all || patches.Touching(span) != 0;
  };
  if (const Rule& rule = scope.rule; rule.regex)
    hits_.emplace(*rule.regex, rule.secret_group, layer().text, wants);
}

std::optional<Finding> Candidates::Next() {
  if (!hits_) {
    if (std::exchange(has_given_path_, true)) return std::nullopt;
    Finding finding{{.rule = &scope_.rule}, scope_.document.origin};
    finding.file_digest = DigestOf(original().Read({.end = kMostInMemory}, buffer_));
    return finding;
  }
  while (std::optional<Hit> hit = hits_->Next()) {
    if (std::optional<Finding> finding = Examine(std::move(*hit))) return finding;
  }
  return std::nullopt;
}

std::optional<Finding> Candidates::Examine(Hit hit) {
  const Rule& rule = scope_.rule;
  const Span in_match = hit.secret_in_match();
  std::string secret(in_match.In(hit.match));
  const double entropy = EntropyOf(secret);
  if (rule.entropy != 0 && entropy <= rule.entropy) return std::nullopt;

  const Subjects subjects{
      .secret = secret, .match = hit.match, .is_in_line = [&](const Regex& allowed) {
        return in_layer_.IsAround(hit.span, allowed);
      }};
  const Origin& origin = *scope_.document.origin;
  if (AnyAllows(rule.allowlists, origin, &subjects) ||
      AnyAllows(scope_.policy.config->allowlists, origin, &subjects)) {
    return std::nullopt;
  }

  const Span sensitive = SensitivePart(hit.match, in_match);
  const Facts facts{.rule = &rule,
                    .span = hit.span,
                    .sensitive = sensitive.Shifted(hit.span.start),
                    .sensitive_in_match = sensitive,
                    .entropy = static_cast<float>(entropy),
                    .depth = scope_.depth,
                    .round = layer().round,
                    .is_second_look = hit.is_shadowed || layer().is_joined};
  Finding finding{facts, scope_.document.origin, std::move(hit.match), std::move(secret)};
  Undecode(finding);
  static const Regex kMarker = Regex::Parse("gitleaks:allow");
  if (scope_.policy.obeys_marker && in_original_.IsAround(finding.span, kMarker))
    return std::nullopt;

  // gitleaks' line, and so its fingerprint, is the one after the first of any leading newlines.
  const uint64_t after_first = std::min(hit.located.start + 1, hit.span.start);
  Place(finding, scope_.depth == 0 && !hit.is_shadowed ? after_first : finding.span.start);
  return finding;
}

void Candidates::Undecode(Finding& finding) const {
  for (uint32_t depth = scope_.depth; depth != 0; --depth) {
    const Patches& patches = scope_.document.layers[depth].patches;
    finding.encodings |= patches.Touching(finding.span);
    finding.span = patches.Undone(finding.span);
    finding.sensitive = patches.Undone(finding.sensitive);
  }
}

void Candidates::Place(Finding& finding, uint64_t first) {
  finding.start = starts_.MoveTo(first);
  if (ends_.offset() > finding.span.end) ends_ = starts_;
  finding.end = ends_.MoveTo(finding.span.end);

  constexpr uint64_t kNearBytes = 100;
  const Span line = in_original_.Around({.start = finding.span.start, .end = finding.span.start});
  const Span near{
      .start = finding.span.start - std::min(kNearBytes, finding.span.start - line.start),
      .end = std::min(line.end, finding.span.start + (2 * kNearBytes))};
  finding.surroundings = std::hash<std::string_view>()(original().Read(near, buffer_));

  constexpr uint64_t kMostEncoded = 2 * kKiB;
  if (finding.depth != 0 && finding.sensitive.size() <= kMostEncoded)
    finding.encoded = original().Read(finding.sensitive, buffer_);
}

}  // namespace kiln::impl::secrets
