#include "kiln_bench/suites.hpp"

#include "common/tool.hpp"
#include "core/clock.hpp"
#include "core/os/scratch.hpp"
#include "kiln/postdata.h"
#include "kiln_bench/card_limits.hpp"
#include "kiln_bench/ceiling.hpp"
#include "kiln_bench/peer.hpp"

namespace kiln::impl::tools {
namespace {

void ComputeInto(std::vector<uint8_t>& labels, const post::Generator& generator, uint64_t count) {
  labels.resize(count * KILN_POSTDATA_LABEL_BYTES);
  generator.WriteLabels(0, count - 1, labels);
}

// Times calls of `count` labels each.
Contender CallContender(uint32_t id, uint64_t n, uint64_t memory_limit, uint64_t count) {
  const post::Generator generator(OpenContext(id, memory_limit), {.n = n});
  Contender calls = Repeating(
      "labels", Providers().at(id), fmt::format("{} a call", count), count,
      [=, labels = std::vector<uint8_t>()]() mutable { ComputeInto(labels, generator, count); });
  calls.n = n;
  return calls;
}

Contender LabelContender(uint32_t id, uint64_t n, uint64_t memory_limit,
                         const char* variant = nullptr) {
  // A context lives for one turn, because a GPU has room for only one context's scratch memory.
  const auto open = [=] {
    return post::Generator(OpenContext(id, memory_limit, variant), {.n = n});
  };
  const kiln_post_plan plan = open().Prepare();
  const uint64_t wave = plan.labels_in_flight;
  const auto run = [=, waves = uint64_t{1}](double seconds) mutable {
    const post::Generator generator = open();
    generator.Prepare();
    std::vector<uint8_t> labels;
    const auto work = [&](uint64_t count) { ComputeInto(labels, generator, count * wave); };
    return static_cast<double>(wave) * TimeCalls(work, seconds, waves);
  };
  return {"labels", Providers().at(id).name, Describe(plan), n, id, run};
}

// Times the same calls up to their last batch, which gives the rate of a long job.
Contender BatchContender(const Contender& whole, uint64_t memory_limit) {
  Contender batches = whole;
  batches.kind = "batches";
  batches.run = [=, count = uint64_t{0}](double seconds) mutable {
    if (count == 0) count = 2 + static_cast<uint64_t>(whole.run(seconds) * seconds);
    Stopwatch stopwatch;
    double taken = 0;
    const post::Generator generator(
        OpenContext(static_cast<uint32_t>(whole.provider), memory_limit),
        {.n = whole.n,
         .progress = [&](uint64_t /*done*/, uint64_t /*total*/) { taken = stopwatch.seconds(); }});
    count = RoundUp(count, generator.Prepare().labels_in_flight);
    std::vector<uint8_t> labels(count * KILN_POSTDATA_LABEL_BYTES);
    stopwatch = {};
    ComputeInto(labels, generator, count);
    return static_cast<double>(count) / taken;
  };
  return batches;
}

std::vector<Contender> LimitsIfCard(uint32_t id, uint64_t n, uint64_t memory_limit) {
  if (IsProcessor(id)) return {};
  const kiln_post_plan plan = post::Generator(OpenContext(id, memory_limit), {.n = n}).Prepare();
  return CardLimits(id, n, plan.lookup_gap);
}

// The time includes starting the device, as a user's job does.
double TimeJob(const ScratchDirectory& directory, uint32_t provider, uint64_t memory_limit,
               uint64_t n, uint64_t labels,
               void (*job)(const postdata::Directory&, const postdata::Options&)) {
  constexpr uint64_t kUnits = 4;
  const Stopwatch stopwatch;
  job(postdata::Directory(ToText(directory.path())),
      {.node_id = postdata::Id{1},
       .commitment_atx_id = postdata::Id{1},
       .units = kUnits,
       .labels_per_unit = labels / kUnits,
       .max_file_size = labels / kUnits * KILN_POSTDATA_LABEL_BYTES,
       .scrypt_n = n,
       .contexts = {OpenContext(provider, memory_limit)}});
  return static_cast<double>(labels) / stopwatch.seconds();
}

void InitAfresh(const postdata::Directory& directory, const postdata::Options& options) {
  directory.Reset();
  directory.Init(options);
}

void VerifyAll(const postdata::Directory& directory, const postdata::Options& options) {
  const postdata::Verification result = directory.Verify(100, 0, options);
  if (result.failure) throw Failure(*result.failure);
}

}  // namespace

std::vector<Contender> BenchLabels(const BenchSettings& settings) {
  const unsigned cores = Providers().back().compute_units;
  std::vector<Contender> contenders;
  for (const uint64_t n : settings.ns) {
    for (const uint32_t id : settings.providers) {
      contenders.push_back(settings.call_labels != 0
                               ? CallContender(id, n, settings.memory_limit, settings.call_labels)
                               : LabelContender(id, n, settings.memory_limit));
      if (settings.extended && settings.call_labels == 0) {
        contenders.push_back(BatchContender(contenders.back(), settings.memory_limit));
      }
      // Calls of a given size keep their scratch, which leaves a card no room for the limits'
      // turns.
      if (settings.call_labels == 0) Append(contenders, LimitsIfCard(id, n, settings.memory_limit));
    }
    if (std::ranges::any_of(settings.providers, IsProcessor)) {
      contenders.push_back({"ceiling", "CPU ceiling", "ChaCha rounds only", n, -1,
                            [=](double seconds) { return MeasureCeiling(n, cores, seconds); }});
    }
    for (const std::string& peer : settings.peers)
      Append(contenders, PeerContenders(peer, n, cores));
  }
  Measure(contenders, settings.schedule);
  return contenders;
}

std::vector<Contender> BenchDirectories(const BenchSettings& settings) {
  const ScratchDirectory directory(ToPath(settings.directory));
  const unsigned cores = Providers().back().compute_units;
  std::vector<Contender> contenders;
  for (const uint64_t n : settings.ns) {
    for (const uint32_t id : settings.providers) {
      const Contender raw = LabelContender(id, n, settings.memory_limit);
      const auto expected = static_cast<uint64_t>(raw.run(0.5) * settings.schedule.seconds);
      const uint64_t labels = RoundUp(expected + 1, 256);
      const auto job = [&](const char* kind, auto call) -> Contender {
        return {kind,
                raw.name,
                fmt::format("{} labels in 4 files", labels),
                n,
                id,
                [&, id, n, labels, call](double /*seconds*/) {
                  return TimeJob(directory, id, settings.memory_limit, n, labels, call);
                }};
      };
      Append(contenders, {raw, job("init", InitAfresh), job("verify", VerifyAll)});
    }
    for (const std::string& peer : settings.peers)
      Append(contenders, PeerContenders(peer, n, cores));
  }
  Measure(contenders, settings.schedule);
  return contenders;
}

Contender BenchShape(const BenchSettings& settings, uint32_t provider, const char* shape) {
  OpenContext(provider, settings.memory_limit, shape).SelfTest();
  std::vector alone{LabelContender(provider, settings.ns.back(), settings.memory_limit, shape)};
  Measure(alone, {1, settings.schedule.seconds});
  return alone.front();
}

std::string Describe(const kiln_post_plan& plan) {
  std::string text = fmt::format("{}, {} labels in {}", plan.shape, plan.labels_in_flight,
                                 ByteSize(plan.scratch_bytes));
  if (plan.steps_per_launch != 0) {
    text += fmt::format(", {} a group, gap {}, {} steps a launch", plan.group_labels,
                        plan.lookup_gap, plan.steps_per_launch);
  }
  return plan.has_lean_loop != 0 ? text + ", lean loop" : text;
}

}  // namespace kiln::impl::tools
