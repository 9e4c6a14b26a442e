#include <numeric>
#include <random>

#include "common/tool.hpp"
#include "kiln_bench/baselines.hpp"
#include "kiln_bench/device.hpp"

namespace kiln::impl::tools {
namespace {

// Returns the sizes of GPT-2's 148 tensors. The small model has a width of 768, and 124,439,808
// parameters.
std::vector<uint64_t> Gpt2(uint64_t w) {
  std::vector<uint64_t> sizes{50257 * w, 1024 * w};
  for (int block = 0; block < 12; ++block) {
    sizes.insert(sizes.end(), {w, w, 3 * w * w, 3 * w, w * w, w,  // Attention.
                               w, w, 4 * w * w, 4 * w, 4 * w * w, w});
  }
  sizes.insert(sizes.end(), {w, w});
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

// Gives each array its own allocation, as PyTorch does. A device that can work on host memory does
// so.
optim::Optimizer Separated(const BenchDevice& device, const std::vector<uint64_t>& sizes,
                           const Buffer<float>& p, const Buffer<float>& g) {
  const auto allocate = [&](std::vector<float> values) {
    if (device.provider.type != KILN_TYPE_CPU) return Buffer(device.context, values);
    const auto owned = std::make_shared<std::vector<float>>(std::move(values));
    return Buffer<float>::WrapHost(device.context, *owned, owned);
  };
  std::vector<optim::Tensor> tensors;
  uint64_t offset = 0;
  for (const uint64_t size : sizes) {
    const auto part_of = [&](const Buffer<float>& flat) {
      std::vector<float> values(size);
      flat.ReadInto(values, offset);
      return allocate(std::move(values));
    };
    tensors.push_back({.p = part_of(p),
                       .g = part_of(g),
                       .m = allocate(std::vector<float>(size)),
                       .v = allocate(std::vector<float>(size))});
    offset += size;
  }
  return {device.context, tensors};
}

std::vector<Contender> BenchModel(const BenchDevice& device, const std::vector<uint64_t>& sizes,
                                  const BenchSettings& settings) {
  const uint64_t count = std::accumulate(sizes.begin(), sizes.end(), uint64_t{0});
  const Context& context = device.context;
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
  const std::string detail = fmt::format("{} tensors", sizes.size());
  const auto add = [&](const char* kind, const std::function<void()>& enqueue) {
    contenders.push_back(device.Row(kind, detail, count, enqueue));
  };
  add("clip+step", [&] { optimizer.Step({}, optim::Clipping{}); });
  std::optional<Baselines> baselines;
  if (device.api == KILN_API_OPENCL) {
    baselines.emplace(context, device.provider);
    add("stream", [&] {
      baselines->Stream("stream_in", count, {g.opencl_memory()});
      baselines->Stream(
          "stream_through", count,
          {p.opencl_memory(), g.opencl_memory(), m.opencl_memory(), v.opencl_memory()});
    });
  }
  // A second copy of the largest model would not fit on a small card.
  if (settings.extended && count <= uint64_t{1} << 25) {
    add("separate",
        [scattered = Separated(device, sizes, p, g)] { scattered.Step({}, optim::Clipping{}); });
    add("from host", [&, gradients = g.Read(), parameters = p.Read()]() mutable {
      g.Write(gradients);
      optimizer.Step({}, optim::Clipping{});
      p.ReadInto(parameters);
    });
  }
  // The norm reads one array, and the step reads four and writes three.
  if (settings.extended)
    contenders.push_back(device.CopyRow(detail, count, 8 * sizeof(float) * count));
  Measure(contenders, settings.schedule);
  return contenders;
}

}  // namespace

std::vector<Contender> BenchOptim(const BenchSettings& settings) {
  std::vector<std::vector<uint64_t>> models{{1000}, {uint64_t{1} << 25}, Gpt2(768)};
  if (settings.extended) models.push_back(Gpt2(105));  // 7 million parameters.
  if (settings.size != 0) models = {{settings.size}};
  std::vector<Contender> rows;
  for (const uint32_t id : settings.providers) {
    for (const std::vector<uint64_t>& sizes : models) {
      Append(rows, BenchModel(BenchDevice(id, settings), sizes, settings));
    }
  }
  return rows;
}

}  // namespace kiln::impl::tools
