#include "secrets/locate/admission.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "secrets/filter/allowlists.hpp"

namespace kiln::impl::secrets {
namespace {

bool ReportsIn(const Rule& rule, const Origin& origin) {
  return !rule.skip_report && AppliesTo(rule, origin);
}

void RequireLocatable(const Rule& rule) {
  try {
    if (rule.regex) std::ignore = rule.regex->session();
  } catch (const scan::RefusedPatterns& refused) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the regex of the rule {} cannot be used: {}", Quote(rule.id),
         refused.refusals.front().reason);
  }
}

}  // namespace

Admission::Admission(const Config& config) : compiled_(Compile(config)) {
  // The few regexes that are too large for the device are admitted by their keywords alone.
  for (const scan::BadPattern& refused : compiled_.skipped()) {
    for (const Needs& needs : by_regex_[refused.pattern]) {
      RequireLocatable(*needs.rule);
      unfiltered_.push_back(needs);
    }
  }
}

scan::Rules Admission::Compile(const Config& config) {
  std::vector<std::string> patterns;
  std::map<std::string, uint64_t> indexes;
  const auto index_of = [&](const Regex& regex) {
    const auto [entry, is_new] = indexes.emplace(regex.pattern(), patterns.size());
    if (is_new) patterns.push_back(regex.pattern());
    return entry->second;
  };
  for (const auto& [id, rule] : config.rules) {
    Needs needs{.rule = &rule};
    for (const std::string& keyword : rule.keywords) {
      needs.keywords.push_back(index_of(Regex::AnyWord({&keyword, 1})));
    }
    const uint64_t regex = rule.regex ? index_of(*rule.regex) : 0;
    by_regex_.resize(patterns.size());
    (rule.regex ? by_regex_[regex] : unfiltered_).push_back(std::move(needs));
  }
  return scan::Rules(patterns, {.utf8 = true, .skip_refused = true});
}

std::vector<const Rule*> Admission::Admit(const Origin& origin,
                                          std::span<const scan::Match> matches) const {
  const auto is_there = [&](uint64_t pattern) {
    return std::ranges::binary_search(matches, pattern, {}, &scan::Match::pattern);
  };
  std::vector<const Rule*> admitted;
  const auto consider = [&](const Needs& needs) {
    if (!needs.keywords.empty() && std::ranges::none_of(needs.keywords, is_there)) return;
    if (ReportsIn(*needs.rule, origin)) admitted.push_back(needs.rule);
  };
  std::ranges::for_each(unfiltered_, consider);
  for (const scan::Match& match : matches)
    std::ranges::for_each(by_regex_[match.pattern], consider);
  std::ranges::sort(admitted, {}, &Rule::id);
  return admitted;
}

}  // namespace kiln::impl::secrets
