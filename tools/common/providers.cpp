#include <algorithm>
#include <array>
#include <atomic>

#include "common/tool.hpp"
#include "core/log.hpp"
#include "core/os/system.hpp"

namespace kiln::tools {
namespace {

void SayWhatMatters(int32_t severity, std::string_view message) {
  static std::atomic_flag has_said_compiling;
  if (message == kCompilingNotice && !has_said_compiling.test_and_set()) Say(message);
  if (severity <= KILN_LOG_WARNING) Say(fmt::format("warning: {}", message));
}

bool LibraryLogs() { return !Environment("KILN_LOG").empty(); }

// An OpenCL CPU if there is one; the host is always last.
uint32_t FirstCpu(const std::vector<kiln_provider_info>& providers) {
  return std::ranges::find(providers, uint32_t{KILN_TYPE_CPU}, &kiln_provider_info::type)->id;
}

uint32_t ParseProvider(std::string_view text, const std::vector<kiln_provider_info>& providers) {
  if (text == "host") return providers.back().id;
  if (text == "cpu") return FastestDriver(FirstCpu(providers));
  if (text.empty() || text[0] < '0' || text[0] > '9') {
    Fail(KILN_ERROR_UNKNOWN_PROVIDER,
         "the provider is {}; give ids from 0 to {} (see kiln-info --list), all, gpu, cpu or host",
         Quote(text), providers.back().id);
  }
  const auto id = static_cast<uint32_t>(ParseNumber("the provider", text, 0, kPostcliCpu));
  if (id == kPostcliCpu) return FastestDriver(FirstCpu(providers));
  auto info = Sized<kiln_provider_info>();
  Check(kiln_provider_get(id, &info));
  return id;
}

}  // namespace

uint32_t FastestDriver(uint32_t id) {
  uint32_t fastest = 0;
  Check(kiln_provider_fastest_driver(id, &fastest));
  return fastest;
}

std::vector<uint32_t> Gpus() {
  std::vector<uint32_t> ids;
  for (const kiln_provider_info& provider : Providers()) {
    if (provider.type == KILN_TYPE_GPU && FastestDriver(provider.id) == provider.id) {
      ids.push_back(provider.id);
    }
  }
  return ids;
}

std::string ExplainAbsences(bool all) {
  std::string lines;
  for (const kiln_unavailable_info& absent : UnavailableProviders()) {
    if (!all && std::string_view(absent.reason).starts_with("no driver ")) continue;
    lines +=
        "\n  " + Printable(fmt::format("{}: {}; {}", absent.name, absent.reason, absent.remedy));
  }
  return lines;
}

std::vector<uint32_t> ParseProviders(std::string_view text) {
  if (text.empty()) return {kiln_provider_default()};
  const std::vector<kiln_provider_info> providers = Providers();
  std::vector<uint32_t> ids;
  if (text == "gpu") {
    ids = Gpus();
    if (ids.empty())
      Fail(KILN_ERROR_UNKNOWN_PROVIDER, "no GPU can be used:{}", ExplainAbsences(true));
    return ids;
  }
  if (text == "all") {
    // The host would only take cores from an OpenCL CPU, or from feeding the GPUs.
    for (uint32_t id = 0; id == 0 || id < providers.back().id; ++id) {
      if (FastestDriver(id) == id) ids.push_back(id);
    }
    return ids;
  }
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(',', begin), text.size());
    const uint32_t id = ParseProvider(Trim(text.substr(begin, end - begin)), providers);
    if (std::ranges::count(ids, id) != 0) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "provider {} is named twice in {}", id, Quote(text));
    }
    ids.push_back(id);
    begin = end + 1;
  }
  return ids;
}

bool LeavesTheChoice(std::string_view providers) {
  return providers.empty() || providers == "all" || providers == "cpu";
}

void CompareDrivers(std::string_view providers, uint64_t memory_limit) {
  if (!LeavesTheChoice(providers) && providers != "gpu") return;
  auto options = Sized<kiln_context_options>();
  options.memory_limit = memory_limit;
  if (!LibraryLogs()) {
    options.log = [](void* /*user_data*/, int32_t severity, const char* message) {
      SayWhatMatters(severity, message);
    };
  }
  for (const uint32_t id : ParseProviders(providers)) {
    Check(kiln_post_compare_drivers(id, &options, nullptr));
  }
}

uint32_t NextProvider(const std::string& providers, const std::vector<uint32_t>& tried,
                      const Failure& failure) {
  // The host is last, and has no driver to fail.
  uint32_t id = providers == "cpu" ? FirstCpu(Providers()) : 0;
  while (std::ranges::count(tried, id) != 0) ++id;
  Say(fmt::format("warning: {}. Going on with provider {} ({})", failure.what(), id,
                  Printable(Providers().at(id).name)));
  return id;
}

void OnSurvivingProvider(const std::string& providers,
                         const std::function<void(const std::string&)>& work) {
  std::vector<uint32_t> tried;
  for (std::string next = providers;;) {
    try {
      work(next);
      return;
    } catch (const Failure& failure) {
      if (failure.status() != KILN_ERROR_DRIVER_CRASH) throw;
      if (!LeavesTheChoice(providers)) throw;
      for (const uint32_t id : ParseProviders(next)) tried.push_back(id);
      next = std::to_string(NextProvider(providers, tried, failure));
    }
  }
}

Context OpenContext(uint32_t provider, uint64_t memory_limit, const char* variant) {
  ContextOptions options{.memory_limit = memory_limit};
  if (variant != nullptr) options.variant = variant;
  if (!LibraryLogs()) options.log = SayWhatMatters;
  return Context(provider, options);
}

const char* ApiName(const kiln_provider_info& provider) {
  return std::array{"host", "opencl", "cuda"}.at(provider.api);
}

const char* TypeName(const kiln_provider_info& provider) {
  return std::array{"cpu", "gpu", "other"}.at(provider.type);
}

}  // namespace kiln::tools
