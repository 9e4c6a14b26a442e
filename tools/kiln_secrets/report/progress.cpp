#include "kiln_secrets/report/progress.hpp"

#include <thread>

#include "common/exit_guard.hpp"
#include "common/os/process.hpp"

namespace kiln::impl::tools {
namespace {

std::string TimeIsUp(uint64_t seconds) {
  return fmt::format("the scan took more than {} s", seconds);
}

// A scan that waits for a pipe never looks at the clock.
void EndProcessIfStuck(uint64_t seconds) {
  std::thread([seconds] {
    constexpr uint64_t kGrace = 3;
    std::this_thread::sleep_for(std::chrono::seconds(seconds + kGrace));
    Say("error: " + TimeIsUp(seconds));
    AllowExit();
    std::_Exit(kExitBadInput);
  }).detach();
}

}  // namespace

Progress::Progress(const Arguments& arguments)
    : arguments_(arguments),
      // On one terminal, a line of progress would be drawn over the JSON's unfinished line.
      shows_progress_(
          !arguments.is_quiet &&
          (arguments.format == "text" || !arguments.report_file.empty() || !IsTerminal(stdout))) {
  if (arguments.timeout != 0) EndProcessIfStuck(arguments.timeout);
}

std::string Progress::Amount(const secrets::Tally& tally) const {
  std::string whence = Counted(tally.files, "file");
  if (counts_.commits) whence = Counted(*counts_.commits, "commit");
  if (arguments_.paths == Words{"-"}) whence = "standard input";
  return fmt::format("{} of {}", ByteSize(tally.bytes), whence);
}

void Progress::Tick(const secrets::Tally& tally) {
  constexpr double kSecondsOnTerminal = 0.5;
  constexpr double kSecondsInLog = 15;
  const double now = clock_.seconds();
  if (arguments_.timeout != 0 && now > static_cast<double>(arguments_.timeout))
    Fail(KILN_ERROR_CANCELLED, "{}", TimeIsUp(arguments_.timeout));
  if (!shows_progress_ || now < last_shown_ + kSecondsOnTerminal) return;
  static const bool kIsTerminal = IsTerminal(stderr);
  if (!kIsTerminal && now < last_shown_ + kSecondsInLog) return;
  last_shown_ = now;
  const std::string line = fmt::format("scanning, {:.0f} s: {}", now, Amount(tally));
  const std::optional<unsigned> columns = TerminalColumns();
  if (!columns) {
    Say(line);
    return;
  }
  std::fflush(stdout);
  // A line that wraps cannot be drawn over.
  ShowProgressLine(line.substr(0, *columns > 1 ? *columns - 1 : 79));
}

void Progress::Summarise(const secrets::Tally& tally, const Coverage& coverage) const {
  std::fflush(stdout);
  for (const std::string& error : coverage.errors) Say("error: " + Printable(error));
  if (arguments_.is_quiet) return;
  if (coverage.gaps.contains(secrets::Gap::kShallowHistory)) {
    Say("warning: this is a shallow clone, so older commits are not scanned; git fetch --unshallow "
        "gets them");
  }
  const bool may_be_empty =
      arguments_.mode != Arguments::Mode::kFiles && arguments_.mode != Arguments::Mode::kHistory;
  if (tally.bytes == 0 && coverage.errors.empty() && !may_be_empty)
    Say("warning: there was nothing to scan");

  std::string summary =
      fmt::format("{} in {}, in {:.2f} s, by {}",
                  counts_.findings == 0 ? "no findings" : Counted(counts_.findings, "finding"),
                  Amount(tally), clock_.seconds(), Printable(coverage.rules));
  if (counts_.known_findings != 0)
    summary += fmt::format("; {} hidden", Counted(counts_.known_findings, "known finding"));
  for (const auto& [gap, count] : coverage.gaps) summary += "; " + Describe(gap, count);
  if (!coverage.errors.empty())
    summary +=
        fmt::format("; {} left the scan incomplete", Counted(coverage.errors.size(), "error"));
  Say(summary);
}

}  // namespace kiln::impl::tools
