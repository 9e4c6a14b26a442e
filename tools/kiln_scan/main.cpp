// kiln-scan: which rules match which files. It never prints what they matched.
#include <set>

#include "common/batcher.hpp"
#include "common/command_line.hpp"
#include "common/json.hpp"
#include "common/scanner.hpp"
#include "kiln_scan/rule_file.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::tools;

namespace {

// The exit statuses are grep's.
constexpr int kExitNoMatch = 1;
constexpr int kExitTrouble = 2;

class Printer {
 public:
  Printer(const std::vector<Rule>& rules, bool as_json) : rules_(rules), as_json_(as_json) {
    if (as_json) fmt::print("{{\"matches\": [");
  }

  void Matches(const std::vector<Origin>& origins, std::span<const scan::Match> matches) {
    std::set<std::pair<uint64_t, std::string_view>> printed;  // Rules may share an id.
    for (const auto& [region, pattern] : matches) {
      const std::string& id = rules_[pattern].id;
      if (printed.emplace(region, id).second) Match(origins[region].path, id);
    }
  }

  void Error(const Origin& entry) {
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

  void Match(const std::string& path, const std::string& id) {
    if (as_json_) {
      Json match = About(path);
      match["rule"] = id;
      fmt::print("{}\n  {}", matched_ ? "," : "", Dump(match, -1));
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

int ScanMain(int argc, char** argv) {
  std::string rule_file;
  std::string provider;
  scan::RuleOptions options;
  bool as_json = false;
  CommandLine line("kiln-scan",
                   "Prints path<TAB>rule for each rule that matches somewhere in a file.\n"
                   "Exits with 0 if any did, 1 if none did, and 2 after any error.");
  line.Add("--rules", "FILE", rule_file,
           "Lines of id<TAB>regex, bare regexes, Hyperscan's id:/regex/flags, or a gitleaks TOML "
           "config (only its regexes apply)")
      .Required();
  line.AddFlag("--utf8", options.utf8,
               "Regexes take UTF-8 characters, as in Go, and not bytes; a config's always do");
  line.AddFlag("--skip-refused", options.skip_refused,
               "Report the rules that cannot be used, and go on without them");
  line.Add("--provider", "ID", provider, "An id from kiln-info, gpu, cpu, all or host");
  line.AddFlag("--json", as_json, "One JSON object, with matches and errors");
  line.AllowPaths();
  line.SetFooter("Then any files and folders. Standard input is - or no path at all.");
  if (!line.Parse(argc, argv)) return 0;
  std::vector<std::string> paths = line.Paths();
  if (paths.empty()) paths = {"-"};
  if (rule_file == "-" && std::ranges::count(paths, "-") != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "standard input cannot hold both the rules and the text");
  }

  Scanner scanner(provider);
  const RuleFile file = ReadRules(rule_file);
  const scan::Rules compiled = Compile(file, options);
  scanner.SetRules(compiled);
  Printer printer(file.rules, as_json);
  FileSource source{Walker(paths)};
  ForEachBatch(source, 16 * kMiB, scanner.session(), [&](const Batch& batch) {
    for (const Origin& unread : batch.errors) printer.Error(unread);
    printer.Matches(batch.origins, scanner.Scan(batch));
  });
  return printer.Finish(compiled.skipped());
}

}  // namespace

int main(int argc, char** argv) {
  return RunTool("kiln-scan", [&] { return ScanMain(argc, argv); }, kExitTrouble);
}
