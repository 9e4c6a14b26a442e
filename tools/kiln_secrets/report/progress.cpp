#include "kiln_secrets/report/progress.hpp"

#include "common/os/process.hpp"
#include "common/tool.hpp"

namespace kiln::impl::tools::secrets {
namespace {

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

void Progress::Count(const Origin& origin) {
  if (files_ != 0 && origin.IsInSameFileAs(last_)) return;
  ++files_;
  if (origin.commit != last_.commit) ++commits_;
  last_ = origin;
}

std::string Progress::Counts() const {
  std::string whence = commits_ != 0 ? Counted(commits_, "commit") : Counted(files_, "file");
  if (files_ == 1 && last_.path.empty()) whence = "standard input";
  return fmt::format("{} in {} of {}",
                     tally_.findings == 0 ? "no findings" : Counted(tally_.findings, "finding"),
                     ByteSize(tally_.bytes), whence);
}

void Progress::Tick() {
  constexpr double kSecondsOnTerminal = 0.5;
  constexpr double kSecondsInLog = 15;
  const double now = clock_.seconds();
  if (is_quiet_ || now < last_shown_ + kSecondsOnTerminal) return;
  const std::optional<unsigned> columns = TerminalColumns();
  if (!columns && now < last_shown_ + kSecondsInLog) return;
  last_shown_ = now;
  const std::string line = fmt::format("scanning, {:.0f} s: {}", now, Counts());
  if (!columns) {
    Say(line);
    return;
  }
  std::fflush(stdout);
  // A line that wraps cannot be drawn over.
  ShowProgressLine(line.substr(0, *columns > 1 ? *columns - 1 : 79));
}

void Progress::Summarise() {
  std::string summary = fmt::format("{}, in {:.2f} s", Counts(), clock_.seconds());
  const auto add = [&](uint64_t count, std::string_view noun, std::string_view fate) {
    if (count != 0) summary += fmt::format("; {} {}", Counted(count, noun), fate);
  };
  add(tally_.known_findings, "known finding", "hidden");
  add(tally_.allowed_paths, "allowed path", "skipped");
  add(tally_.binary_files, "binary file", "skipped");
  add(tally_.errors, "error", "left the scan incomplete");
  EraseProgressLine();
  std::fflush(stdout);
  Say(summary);
}

}  // namespace kiln::impl::tools::secrets
