#pragma once

#include <set>

#include "common/json.hpp"
#include "common/tool.hpp"
#include "kiln_scan/rule_file.hpp"
#include "reading/input.hpp"

namespace kiln::impl::tools {

// The exit statuses are grep's.
inline constexpr int kExitNoMatch = 1;
inline constexpr int kExitTrouble = 2;

// Prints which rules match, and where, but never what they matched.
class Printer {
 public:
  Printer(const std::vector<Rule>& rules, bool as_json) : rules_(rules), as_json_(as_json) {
    if (as_json) fmt::print("{{\"matches\": [");
  }

  void Matches(const std::vector<Walker::Entry>& origins, std::span<const scan::Match> matches) {
    std::set<std::pair<uint64_t, std::string_view>> printed;  // Rules may share an id.
    for (const auto& [region, pattern] : matches) {
      const std::string& id = rules_[pattern].id;
      if (printed.emplace(region, id).second) Match(origins[region].path, id);
    }
  }

  // The spans are all of one text.
  void Spans(const std::string& path, std::span<const scan::Span> spans) {
    std::set<std::pair<uint64_t, std::string_view>> printed;  // The ends and ids at one start.
    for (size_t i = 0; i < spans.size(); ++i) {
      if (i != 0 && spans[i].start != spans[i - 1].start) printed.clear();
      const std::string& id = rules_[spans[i].pattern].id;
      if (printed.emplace(spans[i].end, id).second) Match(path, id, &spans[i]);
    }
  }

  void Error(const Walker::Entry& entry) {
    std::fflush(stdout);
    Say(fmt::format("{}: {}", Printable(entry.path), entry.error));
    failed_ = true;
    if (as_json_) errors_.emplace_back(About(entry.path))["error"] = entry.error;
  }

  // Returns the exit status.
  [[nodiscard]] int Finish(std::span<const scan::BadPattern> skipped) const {
    if (as_json_) fmt::print("\n], \"errors\": {}{}}}\n", Dump(errors_), AsMember(skipped));
    if (failed_) return kExitTrouble;
    return matched_ ? 0 : kExitNoMatch;
  }

 private:
  // JSON cannot hold a name that is not UTF-8.
  static Json About(const std::string& path) {
    Json about{{"path", path}};
    for (std::string_view rest = path; !rest.empty(); rest.remove_prefix(Utf8Length(rest))) {
      if (Utf8Length(rest) != 0) continue;
      about["path_hex"] = Hex({reinterpret_cast<const uint8_t*>(path.data()), path.size()});
      break;
    }
    return about;
  }

  [[nodiscard]] std::string AsMember(std::span<const scan::BadPattern> skipped) const {
    Json list = Json::array();
    for (const auto& [pattern, column, reason] : skipped) {
      const Rule& rule = rules_[pattern];
      list.push_back({{"rule", rule.id},
                      {"line", rule.line},
                      {"column", rule.ColumnOf(column)},
                      {"error", rule.ReasonFor(reason)}});
    }
    return skipped.empty() ? "" : ", \"skipped\": " + Dump(list);
  }

  void Match(const std::string& path, const std::string& id, const scan::Span* span = nullptr) {
    if (as_json_) {
      Json match = About(path);
      match["rule"] = id;
      if (span != nullptr) match.update({{"start", span->start}, {"end", span->end}});
      fmt::print("{}\n  {}", matched_ ? "," : "", Dump(match, -1));
    } else if (span != nullptr) {
      fmt::print("{}\t{}\t{}\t{}\n", Printable(path), Printable(id), span->start, span->end);
    } else {
      fmt::print("{}\t{}\n", Printable(path), Printable(id));
    }
    matched_ = true;
  }

  const std::vector<Rule>& rules_;
  bool as_json_;
  bool matched_ = false;
  bool failed_ = false;
  Json errors_ = Json::array();
};

}  // namespace kiln::impl::tools
