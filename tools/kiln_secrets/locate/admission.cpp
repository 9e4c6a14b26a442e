#include "kiln_secrets/locate/admission.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kiln_secrets/filter/allowlists.hpp"

namespace kiln::impl::tools::secrets {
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
    for (Needs& needs : needs_) {
      if (needs.regex != refused.pattern) continue;
      needs.regex.reset();
      RequireLocatable(*needs.rule);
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
    if (rule.regex) needs.regex = index_of(*rule.regex);
    for (const std::string& keyword : rule.keywords) {
      needs.keywords.push_back(index_of(Regex::AnyWord({&keyword, 1})));
    }
    needs_.push_back(std::move(needs));
  }
  pattern_count_ = patterns.size();
  return scan::Rules(patterns, {.utf8 = true, .skip_refused = true});
}

std::vector<const Rule*> Admission::Admit(const Origin& origin,
                                          std::span<const scan::Match> matches) const {
  std::vector<bool> occurs(pattern_count_);
  for (const scan::Match& match : matches) occurs[match.pattern] = true;
  const auto is_there = [&](uint64_t pattern) -> bool { return occurs[pattern]; };

  std::vector<const Rule*> admitted;
  for (const auto& [rule, regex, keywords] : needs_) {
    if (regex && !is_there(*regex)) continue;
    if (!keywords.empty() && std::ranges::none_of(keywords, is_there)) continue;
    if (ReportsIn(*rule, origin)) admitted.push_back(rule);
  }
  return admitted;
}

}  // namespace kiln::impl::tools::secrets
