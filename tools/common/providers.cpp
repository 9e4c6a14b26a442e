#include <algorithm>
#include <array>
#include <atomic>

#include "common/tool.hpp"
#include "core/log.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::tools {
namespace {

void SayWhatMatters(int32_t severity, std::string_view message) {
  static std::atomic_flag has_said_compiling;
  if (message == kCompilingNotice && !has_said_compiling.test_and_set()) Say(message);
  static std::atomic_flag has_said_tuning;
  if (message == kTuningNotice && !has_said_tuning.test_and_set()) Say(message);
  if (severity <= KILN_LOG_WARNING) Say(fmt::format("warning: {}", message));
}

ContextOptions ToolsOptions(uint64_t memory_limit) {
  ContextOptions options{.memory_limit = memory_limit};
  if (!LibraryLogs()) options.log = SayWhatMatters;
  return options;
}

}  // namespace

bool LibraryLogs() { return !Environment("KILN_LOG").empty(); }

uint32_t FastestDriver(uint32_t id) {
  uint32_t fastest = 0;
  Check(kiln_provider_fastest_driver(id, &fastest));
  return fastest;
}

// GPUs have the first ids.
std::vector<uint32_t> Gpus() {
  if (Providers().front().type != KILN_TYPE_GPU) return {};
  return SelectProviders("gpu");
}

void CompareDrivers(const std::string& providers, uint64_t memory_limit) {
  if (!providers.empty() && providers != "all" && providers != "cpu" && providers != "gpu") return;
  auto options = Sized<kiln_context_options>();
  options.memory_limit = memory_limit;
  if (!LibraryLogs()) {
    options.log = [](void* /*user_data*/, int32_t severity, const char* message) {
      SayWhatMatters(severity, message);
    };
  }
  for (const uint32_t id : SelectProviders(providers)) {
    Check(kiln_post_compare_drivers(id, &options, nullptr));
  }
}

Context OpenContext(uint32_t provider, uint64_t memory_limit, const char* variant) {
  ContextOptions options = ToolsOptions(memory_limit);
  if (variant != nullptr) options.variant = variant;
  return Context(provider, options);
}

Context OpenContext(const std::string& providers, uint64_t memory_limit) {
  return Context(providers, ToolsOptions(memory_limit));
}

const char* ApiName(const kiln_provider_info& provider) {
  return std::array{"host", "opencl", "cuda"}.at(provider.api);
}

const char* TypeName(const kiln_provider_info& provider) {
  return std::array{"cpu", "gpu", "other"}.at(provider.type);
}

}  // namespace kiln::impl::tools
