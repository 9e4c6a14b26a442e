#pragma once

#include <optional>
#include <string_view>

#include "kiln/postdata.h"
#include "kiln_post/arguments.hpp"
#include "kiln_post/journal.hpp"
#include "kiln_post/status.hpp"

namespace kiln::impl::tools {

// Formats the share done, the rates and the time left.
std::string Figures(const kiln_postdata_progress& progress);

// All that a job shows. Progress is a bar or a log on standard error, or JSON lines on standard
// output.
class Display {
 public:
  // A member of an MPI job gives its rank, and gets no bar.
  Display(ProgressStyle style, std::optional<int> rank);
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display() { Flush(); }

  [[nodiscard]] bool is_json() const { return style_ == ProgressStyle::kJson; }
  // Returns whether a person is meant to follow the job.
  [[nodiscard]] bool is_talkative() const { return !is_json() && style_ != ProgressStyle::kNone; }

  void Show(const kiln_postdata_progress& progress);
  void FileFinished(std::string_view name);
  void Notice(std::string_view message);
  void Finding(const kiln_postdata_finding& finding);
  void Outcome(const Status& status);
  void Verified(uint64_t labels, uint64_t seed, const Arguments& arguments, bool succeeded);

 private:
  // Findings that differ only in their files, which are consecutive.
  struct Run {
    std::string first_name;
    std::string last_name;
    uint64_t last_file;
    std::string description;
  };

  [[nodiscard]] std::string WithRank(std::string_view text) const;
  void PrintText(std::string_view line);
  // Erases the bar, and prints the findings that are held back.
  void Flush();

  ProgressStyle style_;
  std::optional<int> rank_;
  bool has_findings_ = false;
  std::optional<Run> run_;
  std::string latest_figures_;
  std::optional<Journal> journal_;
};

}  // namespace kiln::impl::tools
