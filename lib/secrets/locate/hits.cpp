#include "secrets/locate/hits.hpp"

#include <algorithm>

namespace kiln::impl::secrets {
namespace {

// These keep the time linear, whatever the rule.
constexpr uint64_t kLongestShadow = 16 * kKiB;
constexpr size_t kMostInShadow = 16;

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

}  // namespace

Hit Hits::HitOf(uint64_t start, std::string_view bytes) const {
  const Span trimmed = WithoutOuterNewlines(bytes);
  const std::string_view match = trimmed.In(bytes);
  return {.located = {.start = start, .end = start + bytes.size()},
          .span = trimmed.Shifted(start),
          .secret = SecretIn(match, matches_.regex(), secret_group_).Shifted(start + trimmed.start),
          .match = std::string(match)};
}

std::vector<Hit> Hits::HitsIn(Span part, uint64_t limit) {
  const std::string_view bytes = text_.Read(part, buffer_);
  std::vector<Hit> hits;
  for (const scan::Span& found :
       matches_.regex().session().Find(bytes, std::array<uint64_t, 1>{0})) {
    if (part.start + found.start >= limit || hits.size() == kMostInShadow) break;
    hits.push_back(
        HitOf(part.start + found.start, bytes.substr(found.start, found.end - found.start)));
  }
  return hits;
}

void Hits::AddShadowed(const Hit& outer) {
  std::vector<Hit> cluster{outer};
  for (size_t i = 0; i < cluster.size() && i < kMostInShadow; ++i) {
    const Hit hit = cluster[i];
    const size_t first_break = hit.match.find('\n');
    if (first_break == std::string::npos) continue;
    // A match may start on a later line, or end on a line before the secret's.
    const bool is_long_secret = hit.secret_in_match().In(hit.match).find('\n') != std::string::npos;
    const Span later{.start = hit.span.start + first_break + 1,
                     .end = hit.span.end + (is_long_secret ? kLongestShadow : kKiB)};
    std::vector<Hit> found = HitsIn(later, std::min(hit.span.end, outer.span.end));
    std::erase_if(found, [&](const Hit& cut) { return cut.located.end == later.end; });
    if (const size_t last_break = hit.match.rfind('\n', hit.secret_in_match().start);
        last_break != std::string::npos) {
      const Span earlier{.start = hit.span.start, .end = hit.span.start + last_break + 1};
      std::ranges::move(HitsIn(earlier, outer.span.end), std::back_inserter(found));
    }
    for (Hit& other : found) {
      const auto has_it = [&](const Hit& known) { return known.secret.Holds(other.secret); };
      if (std::ranges::none_of(cluster, has_it)) cluster.push_back(std::move(other));
    }
  }
  for (Hit& hit : std::span(cluster).subspan(1)) {
    hit.is_shadowed = true;
    const uint64_t start = hit.span.start;
    shadowed_.emplace(start, std::move(hit));
  }
}

std::optional<Hit> Hits::Next() {
  if (!shadowed_.empty()) return std::move(shadowed_.extract(shadowed_.begin()).mapped());
  while (const std::optional<Matches::Match> match = matches_.Next()) {
    if (!wants_({.start = match->start, .end = match->start + match->bytes.size()})) continue;
    Hit hit = HitOf(match->start, match->bytes);
    if (hit.match.size() <= kLongestShadow && hit.match.find('\n') != std::string::npos)
      AddShadowed(hit);
    return hit;
  }
  return std::nullopt;
}

}  // namespace kiln::impl::secrets
