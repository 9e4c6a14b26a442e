#include <numeric>
#include <random>

#include "common/tool.hpp"
#include "kiln_bench/baselines.hpp"
#include "kiln_bench/suites.hpp"

namespace kiln::tools {
namespace {

// 148 tensors, with 124,439,808 parameters.
std::vector<uint64_t> Gpt2Small() {
  constexpr uint64_t kW = 768;
  std::vector<uint64_t> sizes{50257 * kW, 1024 * kW};
  for (int block = 0; block < 12; ++block) {
    sizes.insert(sizes.end(), {kW, kW, 3 * kW * kW, 3 * kW, kW * kW, kW,  // Attention.
                               kW, kW, 4 * kW * kW, 4 * kW, 4 * kW * kW, kW});
  }
  sizes.insert(sizes.end(), {kW, kW});
  return sizes;
}

Buffer<float> NormalFloats(const Context& context, uint64_t count, float deviation) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> block(std::min<uint64_t>(count, 1 << 20));
  for (float& value : block) value = normal(random);
  Buffer<float> buffer(context, count);
  for (uint64_t i = 0; i < count; i += block.size()) {
    buffer.Write(std::span(block).first(std::min<uint64_t>(block.size(), count - i)), i);
  }
  return buffer;
}

std::vector<Contender> BenchModel(const kiln_provider_info& provider,
                                  const std::vector<uint64_t>& sizes, const Schedule& schedule) {
  const uint64_t count = std::accumulate(sizes.begin(), sizes.end(), uint64_t{0});
  const Context context = OpenContext(provider.id);
  const Buffer<float> p = NormalFloats(context, count, 0.02F);
  const Buffer<float> g = NormalFloats(context, count, 0.01F);
  const Buffer<float> m(context, count);
  const Buffer<float> v(context, count);
  std::vector<optim::Tensor> tensors;
  uint64_t offset = 0;
  for (const uint64_t size : sizes) {
    tensors.push_back({.p = {p, offset, size},
                       .g = {g, offset, size},
                       .m = {m, offset, size},
                       .v = {v, offset, size}});
    offset += size;
  }
  const optim::Optimizer optimizer(context, tensors);

  std::vector<Contender> contenders;
  const auto add = [&](const char* kind, const std::function<void()>& enqueue) {
    contenders.push_back(Repeating(kind, provider, fmt::format("{} tensors", sizes.size()), count,
                                   [&context, enqueue] {
                                     enqueue();
                                     context.Finish();
                                   }));
  };
  add("clip+step", [&] { optimizer.Step({}, optim::Clipping{}); });
  std::optional<Baselines> baselines;
  if (provider.api == KILN_API_OPENCL) {
    baselines.emplace(context, provider);
    add("stream", [&] {
      baselines->Stream("stream_in", count, {g.opencl_memory()});
      baselines->Stream(
          "stream_through", count,
          {p.opencl_memory(), g.opencl_memory(), m.opencl_memory(), v.opencl_memory()});
    });
  }
  Measure(contenders, schedule);
  return contenders;
}

}  // namespace

std::vector<Contender> BenchOptim(const BenchSettings& settings) {
  std::vector<std::vector<uint64_t>> models{{1000}, {uint64_t{1} << 25}, Gpt2Small()};
  if (settings.size != 0) models = {{settings.size}};
  std::vector<Contender> rows;
  for (const uint32_t id : settings.providers) {
    for (const std::vector<uint64_t>& sizes : models) {
      Append(rows, BenchModel(Providers().at(id), sizes, settings.schedule));
    }
  }
  return rows;
}

}  // namespace kiln::tools
