// What the command-line tools share.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"
#include "kiln/kiln.hpp"

namespace kiln::impl::tools {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitDriverDeath = 3;

// Runs a tool's main, and turns an exception or a failed write of its output into an exit status. A
// tool for which status 1 is an answer passes another as `on_failure`. A driver that ends the
// process then gives that status too.
int RunTool(const char* name, const std::function<int()>& body,
            int on_failure = kExitFailure) noexcept;
// Prints the exception being handled, and returns its exit status.
int ReportFailure() noexcept;

// Prints a line on standard error, behind the tool's name.
void Say(std::string_view message, std::string_view before_name = {});
// Says a warning about a line of a file, or with line 0 about all of it.
void Warn(const std::string& path, uint64_t line, std::string_view reason);
// Draws a line of progress on a terminal, over the last one. Say erases it first.
void ShowProgressLine(std::string_view line);
void EraseProgressLine();
// Returns whether KILN_LOG makes the library write to standard error by itself.
bool LibraryLogs();

// Takes decimal, or hex after 0x. `name` is the flag, which the message names.
uint64_t ParseNumber(std::string_view name, std::string_view text, uint64_t lowest = 0,
                     uint64_t highest = kUnlimited);
inline auto NumberFrom(uint64_t lowest, uint64_t highest = kUnlimited) {
  return [=](std::string_view name, std::string_view text) {
    return ParseNumber(name, text, lowest, highest);
  };
}
uint64_t ParseScryptN(std::string_view name, std::string_view text);
double ParseReal(std::string_view name, std::string_view text);
// Also takes KiB, MiB, GiB and TiB, or their first letters, after a whole number or a fraction.
uint64_t ParseBytes(std::string_view name, std::string_view text);

// Returns the id of every GPU, once, under its fastest driver.
std::vector<uint32_t> Gpus();

// Returns the id that this provider's device has under its fastest driver.
uint32_t FastestDriver(uint32_t id);
// Has the library time a device's drivers, if `providers` leaves the choice between them to Kiln.
// It takes some seconds, so only `kiln-bench tune` does it.
void CompareDrivers(const std::string& providers, uint64_t memory_limit);

// The context's warnings, such as a device's faults, go to standard error even without KILN_LOG.
Context OpenContext(uint32_t provider, uint64_t memory_limit = 0, const char* variant = nullptr);
// `providers` is the value of --provider.
Context OpenContext(const std::string& providers, uint64_t memory_limit = 0);

const char* ApiName(const kiln_provider_info& provider);
const char* TypeName(const kiln_provider_info& provider);

}  // namespace kiln::impl::tools
