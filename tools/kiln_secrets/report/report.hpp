#pragma once

#include <cstdio>

#include "common/json.hpp"
#include "secrets/finding.hpp"
#include "secrets/locate/repaired.hpp"
#include "secrets/tally.hpp"

namespace kiln::impl::tools {

// A finding as it is to be shown.
struct Entry : secrets::Finding {
  std::string digest{};       // It tells the secret from others, unless that could give it away.
  std::string secret_hash{};  // Only a redacted JSON report has this and the next.
  std::string path_in_folder{};
  std::string url{};  // It leads to the file in its commit, if the host is known.
};

// What a report says besides its findings.
struct Coverage {
  std::string rules;  // Such as "the rules of .gitleaks.toml".
  std::map<secrets::Gap, uint64_t> gaps;
  std::vector<std::string> errors;
};

// Writes findings to a file as they come.
class Report {
 public:
  explicit Report(std::FILE* file) : file_(file) {}
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  virtual ~Report() = default;

  virtual void Add(const Entry& entry) = 0;
  virtual void Finish(const Coverage& /*coverage*/) {}

 protected:
  std::FILE* file_;
};

std::unique_ptr<Report> TextReport(std::FILE* file, bool may_have_colour);
std::unique_ptr<Report> JsonReport(std::FILE* file);
std::unique_ptr<Report> CsvReport(std::FILE* file);
std::unique_ptr<Report> JunitReport(std::FILE* file);
std::unique_ptr<Report> SarifReport(std::FILE* file, const secrets::Config& config);

// Returns gitleaks' fields.
Json ToJson(const Entry& entry);

// Each byte that is not UTF-8 becomes one U+FFFD, as in gitleaks' reports.
inline Json JsonText(std::string_view bytes) {
  return std::string(secrets::Repaired(bytes).text());
}

inline std::string ShownPath(const secrets::Origin& origin) {
  return origin.path.empty() ? "-" : origin.path;
}

inline std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Such as "2 links skipped".
inline std::string Describe(secrets::Gap gap, uint64_t count) {
  return fmt::format("{} {}", Counted(count, WordsFor(gap).noun), WordsFor(gap).fate);
}

// Prints a list's items as they come, one to a line.
class JsonList {
 public:
  explicit JsonList(std::FILE* file) : file_(file) {}

  void Add(const Json& item) {
    fmt::print(file_, "{}\n {}", is_empty_ ? "[" : ",", Dump(item, -1));
    is_empty_ = false;
  }

  void Close() const { fmt::print(file_, "{}", is_empty_ ? "[]" : "\n]"); }

 private:
  std::FILE* file_;
  bool is_empty_ = true;
};

}  // namespace kiln::impl::tools
