#include "kiln_bench/report.hpp"

#include <fstream>

#include "common/json.hpp"
#include "core/clock.hpp"
#include "kiln_bench/table.hpp"

namespace kiln::impl::tools {
namespace {

std::vector<const char*> GpuShapes(const kiln_provider_info& provider) {
  std::vector<const char*> shapes;
  if (provider.type == KILN_TYPE_GPU && provider.api == KILN_API_OPENCL) shapes = {"lane", "quad"};
  if (provider.has_cuda != 0) shapes.insert(shapes.end(), {"cuda-lane", "cuda-quad"});
  return shapes;
}

// Returns a provider and a variant for every GPU under each API that reaches it. Without a GPU, it
// returns the first provider.
std::vector<std::pair<uint32_t, const char*>> Routes(const std::vector<uint32_t>& providers) {
  std::vector<std::pair<uint32_t, const char*>> routes;
  for (const uint32_t id : providers) {
    const kiln_provider_info provider = Providers().at(id);
    if (provider.type != KILN_TYPE_GPU && !routes.empty()) continue;
    routes.emplace_back(id, nullptr);
    if (provider.api == KILN_API_OPENCL && provider.has_cuda != 0)
      routes.emplace_back(id, "cuda-only");
  }
  return routes;
}

// Names a provider and its API in the title of a step.
std::string RouteName(uint32_t provider, const char* variant, uint32_t first_provider) {
  if (variant != nullptr) return fmt::format(" on provider {} through CUDA", provider);
  return provider == first_provider ? "" : fmt::format(" on provider {}", provider);
}

Json Tune(uint32_t provider, uint64_t n, uint64_t memory_limit) {
  const kiln_post_plan plan = post::Generator(OpenContext(provider, memory_limit), {.n = n}).Tune();
  return {{"provider", provider}, {"n", n}, {"plan", Describe(plan)}};
}

}  // namespace

void TuneAll(const BenchSettings& settings, bool as_json) {
  Json plans = Json::array();
  for (const uint32_t id : settings.providers) {
    for (const uint64_t n : settings.ns) {
      plans.push_back(Tune(id, n, settings.memory_limit));
      if (as_json) continue;
      fmt::print("provider {}, N={}: {}\n", id, n, plans.back().at("plan").get<std::string>());
    }
  }
  if (as_json) fmt::print("{}\n", Dump({{"version", kiln_version()}, {"plans", plans}}));
}

int Report(BenchSettings settings, const std::string& output) {
  const Stopwatch stopwatch;
  settings.extended = true;
  Json report{{"version", kiln_version()}, {"errors", Json::array()}, {"left_out", Json::array()}};
  const auto save = [&] {
    std::ofstream file(output);
    if (!(file << Dump(report) << '\n').flush())
      Fail(KILN_ERROR_IO, "cannot write {}", Quote(output));
  };
  // To end within ten minutes, each kind of step has a time after which it no longer starts.
  const auto step = [&](const std::string& title, double latest_start, const auto& body) {
    if (stopwatch.seconds() > latest_start) {
      report["left_out"].push_back(title);
      return;
    }
    save();
    Say(title);
    try {
      body();
    } catch (const Failure& failure) {
      report["errors"].push_back(title + ": " + failure.what());
    }
  };

  for (const uint32_t id : std::exchange(settings.providers, {})) {
    step(fmt::format("self-test of provider {}", id), 200, [&] {
      Json& provider = report["providers"].emplace_back(ToJson(Providers().at(id)));
      if (!AddSelfTest(provider)) throw Failure(KILN_ERROR_DEVICE, kiln_last_error());
      settings.providers.push_back(id);
    });
  }
  const std::vector<uint32_t> sound = settings.providers;
  const auto add_rows = [&](const char* key, const std::vector<Contender>& measured,
                            const char* unit = "labels") {
    for (const Json& row : Rows(measured, unit)) report[key].push_back(row);
  };
  for (const uint32_t id : sound) {
    for (const char* shape : GpuShapes(Providers().at(id))) {
      step(fmt::format("shape {} on provider {}", shape, id), 80,
           [&] { add_rows("shapes", {BenchShape(settings, id, shape)}); });
    }
    step(fmt::format("tuning provider {}", id), 110,
         [&] { report["plans"].push_back(Tune(id, settings.ns.back(), settings.memory_limit)); });
  }
  for (const uint32_t id : sound) {
    settings.providers = {id};
    step(fmt::format("labels on provider {}", id), 220,
         [&] { add_rows("post", BenchLabels(settings)); });
    settings.peers.clear();
  }
  for (const auto& [id, variant] : Routes(sound)) {
    BenchSettings brief = settings;
    brief.providers = {id};
    brief.variant = variant;
    brief.schedule.seconds /= 10;
    const std::string on = RouteName(id, variant, sound.front());
    step("transfers" + on, 480, [&] { add_rows("transfers", BenchTransfers(brief), "bytes"); });
    step("optim" + on, 480, [&] { add_rows("optim", BenchOptim(brief), "parameters"); });
    step("trace" + on, 480, [&] { add_rows("trace", BenchTrace(brief), "rows"); });
    step("commit" + on, 480, [&] { add_rows("commit", BenchCommit(brief), "cells"); });
    // The host's reference would need minutes for the usual size.
    if (Providers().at(id).api == KILN_API_HOST && brief.size == 0) brief.size = kMiB;
    step("scan" + on, 480, [&] { add_rows("scan", BenchScan(brief), "bytes"); });
  }
  if (!sound.empty()) {
    settings.providers = {sound.front()};
    settings.ns = std::vector{settings.ns.back()};
    settings.schedule.seconds *= 4;
    step("directories", 480, [&] { add_rows("postdata", BenchDirectories(settings)); });
  }
  report["seconds"] = stopwatch.seconds();
  save();
  fmt::print("wrote {}, with {} errors\n", Printable(output), report["errors"].size());
  return report["errors"].empty() ? 0 : kExitFailure;
}

}  // namespace kiln::impl::tools
