#include "kiln_secrets/locate/admission.hpp"

#include <algorithm>
#include <map>

#include "core/sizes.hpp"
#include "kiln_secrets/filter/allowlists.hpp"

namespace kiln::impl::tools::secrets {
namespace {

bool ReportsIn(const Rule& rule, const Origin& origin) {
  return !rule.skip_report && AppliesTo(rule, origin);
}

}  // namespace

Admission::Admission(const Config& config) : compiled_(Compile(config)) {
  // The few regexes that are too large for the device are left to RE2 alone.
  for (const scan::BadPattern& refused : compiled_.skipped()) {
    for (Needs& needs : needs_) {
      if (needs.regex == refused.pattern) needs.regex.reset();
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

std::vector<const Rule*> Admission::AdmitByPath(const Origin& origin) const {
  std::vector<const Rule*> admitted;
  for (const Needs& needs : needs_) {
    if (ReportsIn(*needs.rule, origin)) admitted.push_back(needs.rule);
  }
  return admitted;
}

bool MayOccur(const Regex& regex, const Text& text, const Context& context) {
  const scan::Rules alone(std::vector{regex.pattern()},
                          {.utf8 = true, .skip_refused = true, .cache_dir = ""});
  if (!alone.skipped().empty()) return true;
  constexpr uint64_t kPieceBytes = 4 * kMiB;
  std::vector<char> buffer;
  scan::Stream stream(scan::Session(context, alone));
  // A stream answers only at its end, so it is given ever longer starts of the text.
  for (uint64_t length = 2 * kPieceBytes;; length *= 2) {
    for (uint64_t at = 0; at < std::min(length, text.size()); at += kPieceBytes) {
      stream.Write(text.Read({.start = at, .end = at + kPieceBytes}, buffer));
    }
    if (!stream.Finish().empty()) return true;
    if (length >= text.size()) return false;
  }
}

}  // namespace kiln::impl::tools::secrets
