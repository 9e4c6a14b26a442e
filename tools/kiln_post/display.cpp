#include "kiln_post/display.hpp"

#include <cmath>
#include <cstring>

#include "common/json.hpp"
#include "common/os/process.hpp"
#include "common/tool.hpp"

namespace kiln::impl::tools {
namespace {

constexpr std::array kPhases{"writing", "verifying", "scanning", "searching"};

std::string Duration(double seconds) {
  const auto s = static_cast<uint64_t>(std::min(std::ceil(seconds), 1e15));
  if (s >= 86400) return fmt::format("{}d {:02}h", s / 86400, s / 3600 % 24);
  if (s >= 3600) return fmt::format("{}h {:02}m", s / 3600, s / 60 % 60);
  return fmt::format("{}m {:02}s", s / 60, s % 60);
}

double Share(const kiln_postdata_progress& progress) {
  return static_cast<double>(progress.labels_done) /
         std::max(1.0, static_cast<double>(progress.labels_total));
}

std::string Bar(const kiln_postdata_progress& progress) {
  const std::string_view phase = kPhases.at(progress.phase);
  std::string tail = Figures(progress);
  if (progress.file != UINT64_MAX) tail += fmt::format("  file {}", progress.file);
  // A line that wraps cannot be drawn over.
  const unsigned window = TerminalColumns().value_or(200);
  const size_t columns = window > 1 ? window - 1 : 79;
  constexpr size_t kWidest = 24;
  constexpr size_t kNarrowest = 6;
  const size_t besides = phase.size() + std::strlen(" [] ") + tail.size();
  if (besides + kNarrowest > columns) return tail.substr(0, columns);
  const size_t width = std::min(kWidest, columns - besides);
  const std::string filled(static_cast<size_t>(Share(progress) * static_cast<double>(width)), '#');
  return fmt::format("{} [{:.<{}}] {}", phase, filled, width, tail);
}

std::string LogLine(const kiln_postdata_progress& progress) {
  const std::string where =
      progress.file != UINT64_MAX ? fmt::format("postdata_{}.bin", progress.file) : "past the data";
  return fmt::format("{} {}: {}  ({} of {})", kPhases.at(progress.phase), where, Figures(progress),
                     ByteSize(progress.labels_done * KILN_POSTDATA_LABEL_BYTES),
                     ByteSize(progress.labels_total * KILN_POSTDATA_LABEL_BYTES));
}

void PrintLine(Json line, std::optional<int> rank) {
  if (rank) line["rank"] = *rank;
  // A reader that has gone away must not end the job.
  std::fputs((Dump(line, -1) + "\n").c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

std::string Figures(const kiln_postdata_progress& progress) {
  std::string text = fmt::format("{:5.1f}%", std::floor(1000 * Share(progress)) / 10);
  if (progress.labels_per_second > 0) {
    const double mib = progress.labels_per_second * KILN_POSTDATA_LABEL_BYTES / kMiB;
    text += fmt::format("  {:.{}f} MiB/s  {:.0f} labels/s  {} left", mib, mib < 1 ? 3 : 1,
                        progress.labels_per_second, Duration(progress.seconds_left));
  }
  return text;
}

Display::Display(ProgressStyle style, std::optional<int> rank) : style_(style), rank_(rank) {
  if (style_ == ProgressStyle::kAuto && TerminalColumns() && !LibraryLogs())
    style_ = ProgressStyle::kBar;
  if (rank_ && is_talkative()) style_ = ProgressStyle::kAuto;
  if (style_ == ProgressStyle::kAuto) {
    journal_.emplace(WithRank("starting; the first run on a device compiles its kernels"));
  }
}

void Display::Show(const kiln_postdata_progress& progress) {
  if (run_) Flush();
  if (is_json()) {
    PrintLine({{"event", "progress"},
               {"phase", kPhases.at(progress.phase)},
               {"labels_done", progress.labels_done},
               {"labels_total", progress.labels_total},
               {"labels_per_second", progress.labels_per_second},
               {"seconds_left", progress.seconds_left >= 0 ? Json(progress.seconds_left) : Json()}},
              rank_);
  } else if (style_ == ProgressStyle::kBar) {
    ShowProgressLine(Bar(progress));
  } else if (journal_) {
    latest_figures_ = Figures(progress);
    journal_->SetState(WithRank(LogLine(progress)), progress.labels_per_second > 0);
  }
}

// Under MPI, the rank that hands out the files reports them, with the whole job's figures.
void Display::FileFinished(std::string_view name) {
  if (journal_ && !rank_) SayWithTime(fmt::format("finished {}: {}", name, latest_figures_));
}

void Display::Notice(std::string_view message) {
  Flush();
  Say(WithRank(message));
}

void Display::Finding(const kiln_postdata_finding& finding) {
  constexpr std::array kKinds{"missing", "short", "long", "wrong", "unreadable", "extra", "nonce"};
  has_findings_ = true;
  if (is_json()) {
    PrintLine({{"event", "finding"},
               {"kind", kKinds.at(finding.kind)},
               {"file", finding.name},
               {"offset", finding.offset},
               {"message", finding.message}},
              rank_);
  } else if (finding.kind == KILN_POSTDATA_BAD_NONCE) {
    PrintText(fmt::format("{}: {}", finding.name, finding.message));
  } else {
    const std::string description = fmt::format("offset {}: {}", finding.offset, finding.message);
    if (run_ && run_->last_file + 1 == finding.file && run_->description == description) {
      run_->last_name = finding.name;
      run_->last_file = finding.file;
      return;
    }
    Flush();
    run_ = {finding.name, finding.name, finding.file, description};
  }
}

void Display::Outcome(const Status& status) {
  const kiln_postdata_state& state = status.state;
  if (is_json()) {
    PrintLine({{"event", "result"},
               {"labels_done", state.stored_labels},
               {"labels_total", state.total_labels},
               {"complete", status.is_complete()},
               {"nonce", state.has_nonce != 0 ? Json(state.nonce) : Json()}},
              rank_);
  } else {
    PrintText(WithRank(status.Summary()));
  }
}

void Display::Verified(uint64_t labels, uint64_t seed, const Arguments& arguments, bool succeeded) {
  if (is_json()) {
    PrintLine(
        {{"event", "result"}, {"labels_checked", labels}, {"seed", seed}, {"valid", succeeded}},
        rank_);
    return;
  }
  const double percent = arguments.percent;
  std::string verdict;
  if (succeeded && percent >= 100) {
    verdict = "; the data is valid";
    if (arguments.from_file != 0 || arguments.to_file) verdict += " in the files that were named";
  } else if (succeeded && has_findings_) {
    verdict = fmt::format(
        "; repaired what this sample of {}% showed. Damage elsewhere may remain: --percent 100 "
        "checks every label",
        percent);
  } else if (succeeded) {
    verdict = fmt::format("; found no damage in this sample of {}%", percent);
  }
  PrintText(fmt::format("checked {} labels with seed {}{}", labels, seed, verdict));
}

std::string Display::WithRank(std::string_view text) const {
  return rank_ ? fmt::format("rank {}: {}", *rank_, text) : std::string(text);
}

void Display::PrintText(std::string_view line) {
  Flush();
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void Display::Flush() {
  EraseProgressLine();
  if (!run_) return;
  const bool is_single = run_->first_name == run_->last_name;
  std::printf("%s%s%s: %s\n", run_->first_name.c_str(), is_single ? "" : " to ",
              is_single ? "" : run_->last_name.c_str(), run_->description.c_str());
  std::fflush(stdout);
  run_.reset();
}

}  // namespace kiln::impl::tools
