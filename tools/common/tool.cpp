#include "common/tool.hpp"

#include <cstdio>
#include <mutex>
#include <utility>

#include "common/exit_guard.hpp"
#include "common/os/process.hpp"
#include "core/os/system.hpp"
#include "core/shortage.hpp"
#include "reading/text_file.hpp"

namespace kiln::impl::tools {
namespace {

const char* tool_name = "kiln";

std::mutex standard_error_mutex;  // The library logs from its own threads.
bool has_progress_line = false;

// Returns the escape sequence that erases the progress line, and notes that the line is gone.
const char* TakeEraser() { return std::exchange(has_progress_line, false) ? "\r\x1b[K" : ""; }

}  // namespace

int RunTool(const char* name, const std::function<int()>& body, int on_failure) noexcept {
  tool_name = name;
  ReserveStandardStreams();
  PrepareStreams();
  GuardExit(name, on_failure == kExitFailure ? kExitDriverDeath : on_failure);
  try {
    KeepOutOfUsersCache();
    const int status = body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      Fail(KILN_ERROR_IO, "cannot write to standard output");
    }
    AllowExit();
    return status;
  } catch (...) {
    const int status = ReportFailure();
    return status == kExitFailure ? on_failure : status;
  }
}

int ReportFailure() noexcept {
  AllowExit();
  std::fflush(stdout);
  try {
    throw;
  } catch (const Failure& failure) {
    std::fprintf(stderr, "%s: error: %s\n", tool_name, failure.what());
    const kiln_status status = failure.status();
    const bool bad_input = status == KILN_ERROR_INVALID_ARGUMENT || status == KILN_ERROR_MISMATCH ||
                           status == KILN_ERROR_UNKNOWN_PROVIDER;
    return bad_input ? kExitBadInput : kExitFailure;
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "%s: error: %s\n", tool_name, ExplainBadAlloc());
    return kExitFailure;
  } catch (const std::system_error& error) {
    const std::string cause =
        IsThreadShortage(error) ? ExplainThreadShortage() : Printable(error.what());
    std::fprintf(stderr, "%s: error: %s\n", tool_name, cause.c_str());
    return kExitFailure;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: error: %s\n", tool_name, Printable(error.what()).c_str());
    return kExitFailure;
  }
}

void Say(std::string_view message, std::string_view before_name) {
  const std::scoped_lock lock(standard_error_mutex);
  std::fputs(fmt::format("{}{}{}: {}\n", TakeEraser(), before_name, tool_name, message).c_str(),
             stderr);
}

void Warn(const std::string& path, uint64_t line, std::string_view reason) {
  Say(fmt::format("warning: {}: {}", AtLine(path, line), reason));
}

void ShowProgressLine(std::string_view line) {
  const std::scoped_lock lock(standard_error_mutex);
  // The library's own log would not erase the progress line, so with KILN_LOG the line is ended.
  has_progress_line = !LibraryLogs();
  std::fputs(fmt::format("\r{}\x1b[K{}", line, has_progress_line ? "" : "\n").c_str(), stderr);
}

void EraseProgressLine() {
  const std::scoped_lock lock(standard_error_mutex);
  std::fputs(TakeEraser(), stderr);
}

}  // namespace kiln::impl::tools
