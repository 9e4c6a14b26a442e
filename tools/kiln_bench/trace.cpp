#include "common/tool.hpp"
#include "kiln_bench/baselines.hpp"
#include "kiln_bench/device.hpp"

namespace kiln::impl::tools {
namespace {

struct Chip {
  const char* name;
  uint64_t height;  // This is the chip's height in SP1's default compress shape, if it has one.
  // For each of the chip's traces, this counts a record's bytes in the cache lines that must be
  // read. It is 0 if the chip lacks that trace.
  std::array<uint64_t, 2> read_bytes;
};

constexpr std::array<Chip, 9> kChips{{{"convert", 1 << 20, {44, 16}},
                                      {"base ALU", 592'384, {20, 12}},
                                      {"ext ALU", 795'264, {20, 48}},
                                      {"select", 1'087'808, {28, 20}},
                                      {"linear layer", 1 << 20, {52, 64}},
                                      {"S-box", 1 << 20, {16, 32}},
                                      {"prefix sums", 224'608, {0, 80}},
                                      {"Poseidon2", 158'368, {192, 64}},
                                      {"Global", 1 << 17, {0, 36}}}};

// A trace between two buffers of one provider.
struct Workload {
  Workload(const Context& context, uint32_t chip, uint32_t part, uint64_t rows)
      : generator(context, trace::Chip{chip}, trace::Part{part}, {.fixed_height = rows}),
        shape(generator.ShapeFor(rows)),
        records(context, RandomFelts(shape.record_bytes / 4 * rows)),
        source(context, RandomFelts(std::max(shape.record_bytes / 4, shape.width) * rows)),
        output(context, source.size()) {}

  void Generate() const { generator.GenerateInto(records, output); }

  trace::Generator generator;
  kiln_trace_shape shape;
  Buffer<kiln_felt> records;
  // The plain copy reads this buffer, since it may be longer than the records.
  Buffer<kiln_felt> source;
  Buffer<kiln_felt> output;
};

std::vector<Contender> BenchOne(const BenchDevice& device, Baselines* baselines, uint32_t chip,
                                uint32_t trace, const BenchSettings& settings) {
  const uint64_t rows = settings.size != 0 ? settings.size : kChips.at(chip).height;
  const std::string detail = fmt::format("{}, {}", kChips.at(chip).name,
                                         trace == KILN_TRACE_MAIN ? "main" : "preprocessed");
  std::vector<Contender> contenders;
  const auto add = [&](const char* kind, const std::function<void()>& enqueue) {
    contenders.push_back(device.Row(kind, detail, rows, enqueue));
  };
  const Workload work(device.context, chip, trace, rows);
  const uint64_t width = work.shape.width;
  const uint64_t words_moved = rows * ((kChips.at(chip).read_bytes.at(trace) / 4) + width);
  add("trace", [&] { work.Generate(); });

  const Context host = OpenContext(Providers().back().id);
  std::optional<Workload> on_host;
  const bool is_arithmetic = chip >= KILN_CHIP_POSEIDON2_WIDE && trace == KILN_TRACE_MAIN;
  if (baselines != nullptr && is_arithmetic) {
    const Workload& scalar = on_host.emplace(host, chip, trace, rows);
    contenders.push_back(
        Repeating("reference", Providers().back(), detail, rows, [&scalar] { scalar.Generate(); }));
  } else if (baselines != nullptr) {
    // Half of the traffic is read, and half written.
    const uint64_t copied = words_moved / 2;
    add("copy", [&, copied] {
      baselines->Stream("copy", copied, {work.source.opencl_memory(), work.output.opencl_memory()});
    });
    add("fill+rows", [&] {
      baselines->Stream("zero", rows * width, {work.output.opencl_memory()});
      baselines->Launch(fmt::format("rows_{}_{}", work.shape.record_bytes / 4, width).c_str(), rows,
                        64, {rows, work.records.opencl_memory(), work.output.opencl_memory()});
    });
  }
  if (settings.extended && device.provider.type != KILN_TYPE_CPU) {
    contenders.push_back(device.WaitingRow("with wait", detail, rows, [&] { work.Generate(); }));
  }
  if (settings.extended) {
    add("from host",
        [&, records = work.records.Read()] { work.generator.GenerateInto(records, work.output); });
    contenders.push_back(device.CopyRow(detail, rows, 4 * words_moved));
  }
  Measure(contenders, settings.schedule);
  return contenders;
}

}  // namespace

std::vector<Contender> BenchTrace(const BenchSettings& settings) {
  std::vector<Contender> rows;
  for (const uint32_t id : settings.providers) {
    const BenchDevice device(id, settings);
    const auto baselines = device.api == KILN_API_OPENCL
                               ? std::make_unique<Baselines>(device.context, device.provider)
                               : nullptr;
    for (uint32_t chip = 0; chip < kChips.size(); ++chip) {
      for (const uint32_t trace : {KILN_TRACE_PREPROCESSED, KILN_TRACE_MAIN}) {
        if (kChips.at(chip).read_bytes.at(trace) == 0) continue;
        Append(rows, BenchOne(device, baselines.get(), chip, trace, settings));
      }
    }
  }
  return rows;
}

}  // namespace kiln::impl::tools
