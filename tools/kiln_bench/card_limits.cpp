#include "kiln_bench/card_limits.hpp"

#include "common/tool.hpp"
#include "kiln_bench/baselines.hpp"
#include "kiln_bench/driver.hpp"

namespace kiln::impl::tools {
namespace {

// A device lives for one turn, since the labels' turns need all of its memory. No variant applies,
// so that OpenCL is used wherever it reaches.
BenchDevice Open(uint32_t id) {
  BenchSettings settings;
  settings.variant = "";
  return {id, settings};
}

double MeasureMixes(uint32_t id, double seconds) {
  constexpr uint32_t kMixes = 256;
  const BenchDevice device = Open(id);
  const uint64_t items = uint64_t{4096} * device.provider.compute_units;
  const Buffer<uint32_t> results(device.context, items);
  Baselines baselines(device.context, device.provider);
  const auto mix = [&] { baselines.Launch("mixes", items, 64, {kMixes, results.opencl_memory()}); };
  return device.Row("", "", items * kMixes, mix).run(seconds);
}

// The tools have no CUDA kernels. docs/internals/labels.md derives these two numbers.
double CalculateMixes(uint32_t id) {
  constexpr double kIntegerLanesOfAUnit = 64;
  constexpr double kIntegerOperationsOfAMix = 545;
  const BenchDevice device = Open(id);
  return CudaClockRate(device) * device.provider.compute_units * kIntegerLanesOfAUnit /
         kIntegerOperationsOfAMix;
}

double MeasureBandwidth(uint32_t id, double seconds) {
  const BenchDevice device = Open(id);
  const uint64_t bytes = std::min(kGiB, device.provider.memory_bytes / 8);
  return device.CopyRow("", bytes, bytes).run(seconds);
}

}  // namespace

std::vector<Contender> CardLimits(uint32_t id, uint64_t n, uint32_t gap) {
  // The first loop mixes N times and stores N / gap entries. The second loads N, and for each
  // recomputes (gap - 1) / 2 on average before its own mix.
  const double mixes = static_cast<double>(n) * (gap + 3) / 2;
  const double bytes = 128 * static_cast<double>(n) * (1 + (1.0 / gap));
  const kiln_provider_info card = Providers().at(id);
  const bool is_measured = card.api == KILN_API_OPENCL;
  const auto arithmetic = [=](double seconds) {
    return (is_measured ? MeasureMixes(id, seconds) : CalculateMixes(id)) / mixes;
  };
  const auto bandwidth = [=](double seconds) { return MeasureBandwidth(id, seconds) / bytes; };
  return {{"arithmetic", card.name,
           is_measured ? "mixes with no memory" : "calculated from the clock", n, id, arithmetic},
          {"bandwidth", card.name, "the driver's copy, for the same traffic", n, id, bandwidth}};
}

}  // namespace kiln::impl::tools
