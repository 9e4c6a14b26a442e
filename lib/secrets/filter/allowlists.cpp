#include "secrets/filter/allowlists.hpp"

#include <algorithm>

namespace kiln::impl::secrets {
namespace {

bool IsIn(const Regex& regex, std::string_view subject) {
  return !subject.empty() && regex.IsFoundIn(subject);
}

bool IsInTarget(const Regex& regex, Allowlist::Target target, const Subjects& found) {
  if (target == Allowlist::Target::kLine) return found.is_in_line(regex);
  return IsIn(regex, target == Allowlist::Target::kMatch ? found.match : found.secret);
}

bool Allows(const Allowlist& list, const Origin& origin, const Subjects* found) {
  // Each list that the allowlist has adds whether it matches.
  std::vector<bool> verdicts;
  if (!list.commits.empty())
    verdicts.push_back(origin.commit && list.commits.contains(origin.commit->hash));
  if (list.paths) verdicts.push_back(IsIn(*list.paths, origin.path));
  if (list.regexes)
    verdicts.push_back(found != nullptr && IsInTarget(*list.regexes, list.target, *found));
  if (list.stopwords) verdicts.push_back(found != nullptr && IsIn(*list.stopwords, found->secret));
  const auto holding = static_cast<size_t>(std::count(verdicts.begin(), verdicts.end(), true));
  return list.needs_all ? holding == verdicts.size() : holding != 0;
}

void ForEachAllowlist(const Config& config, const std::function<void(const Allowlist&)>& visit) {
  std::ranges::for_each(config.allowlists, visit);
  for (const auto& [id, rule] : config.rules) std::ranges::for_each(rule.allowlists, visit);
}

}  // namespace

std::string TreatmentOf(const std::string& path, const Config& config) {
  std::string code;
  const auto add = [&](const std::optional<Regex>& regex) {
    if (regex) code += IsIn(*regex, path) ? '1' : '0';
  };
  for (const auto& [id, rule] : config.rules) add(rule.path);
  ForEachAllowlist(config, [&](const Allowlist& list) { add(list.paths); });
  return code;
}

std::set<std::string> CommitsNamedIn(const Config& config) {
  std::set<std::string> commits;
  ForEachAllowlist(config, [&](const Allowlist& list) {
    commits.insert(list.commits.begin(), list.commits.end());
  });
  return commits;
}

bool AnyAllows(std::span<const Allowlist> lists, const Origin& origin, const Subjects* found) {
  return std::ranges::any_of(lists,
                             [&](const Allowlist& list) { return Allows(list, origin, found); });
}

bool AppliesTo(const Rule& rule, const Origin& origin) {
  if (rule.path && !IsIn(*rule.path, origin.path)) return false;
  return !AnyAllows(rule.allowlists, origin);
}

}  // namespace kiln::impl::secrets
