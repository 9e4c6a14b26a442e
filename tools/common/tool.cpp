#include "common/tool.hpp"

#include <cstdio>

#include "core/os/process.hpp"
#include "core/os/system.hpp"
#include "core/shortage.hpp"

namespace kiln::tools {
namespace {

const char* tool_name = "kiln";

}  // namespace

int RunTool(const char* name, const std::function<int()>& body, int on_failure) noexcept {
  tool_name = name;
  ReserveStandardStreams();
  PrepareStreams();
  try {
    KeepOutOfUsersCache();
    const int status = body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      Fail(KILN_ERROR_IO, "cannot write to standard output");
    }
    return status;
  } catch (...) {
    const int status = ReportFailure();
    return status == kExitFailure ? on_failure : status;
  }
}

int ReportFailure() noexcept {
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
  std::fputs(fmt::format("{}{}: {}\n", before_name, tool_name, message).c_str(), stderr);
}

}  // namespace kiln::tools
