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

namespace kiln::tools {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

// Runs a tool's main, and turns an exception or a failed write of its output into an exit status.
int RunTool(const char* name, const std::function<int()>& body,
            int on_failure = kExitFailure) noexcept;
// Prints the exception being handled, and returns its exit status.
int ReportFailure() noexcept;

// A line on standard error, behind the tool's name.
void Say(std::string_view message, std::string_view before_name = {});

// Decimal, or hex after 0x. `name` is the flag, for the message.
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

// Ids separated by commas, "all" (every OpenCL and CUDA device, once), "gpu" (every GPU), "cpu",
// "host", or "" (the default).
std::vector<uint32_t> ParseProviders(std::string_view text);
// postcli's id for the CPU, which ParseProviders takes too.
inline constexpr uint32_t kPostcliCpu = 0xffffffff;

// Every GPU, once, under its fastest driver.
std::vector<uint32_t> Gpus();
// A line for each reason why a device is absent, with its remedy. Without `all`, it leaves out the
// vendors that show no sign of being there.
std::string ExplainAbsences(bool all);

// The id that this provider's device has under its fastest driver.
uint32_t FastestDriver(uint32_t id);
// Has the library time a device's drivers, if `providers` leaves the choice between them to Kiln.
void CompareDrivers(std::string_view providers, uint64_t memory_limit);

// Whether `providers` names no id, so that Kiln may choose another.
bool LeavesTheChoice(std::string_view providers);

// The first provider that has not been tried, after `failure` has ended the last. It says so.
uint32_t NextProvider(const std::string& providers, const std::vector<uint32_t>& tried,
                      const Failure& failure);

// Calls `work` with `providers`. If those name no id, and their driver crashes on every kernel, it
// is called again with each other provider in turn.
void OnSurvivingProvider(const std::string& providers,
                         const std::function<void(const std::string&)>& work);

// Its warnings, such as a device's faults, go to standard error even without KILN_LOG.
Context OpenContext(uint32_t provider, uint64_t memory_limit = 0, const char* variant = nullptr);

const char* ApiName(const kiln_provider_info& provider);
const char* TypeName(const kiln_provider_info& provider);

}  // namespace kiln::tools
