#include "runtime/workloads.hpp"

#include <numeric>

#include "commit/committing.hpp"

namespace kiln::test {
namespace {

template <typename T>
std::string DigestOf(const std::vector<T>& values) {
  return Sha256({reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)});
}

Round Tracing(kiln_context* context, bool is_queued) {
  static constexpr uint64_t kRows = 9600;
  const std::shared_ptr<kiln_buffer> buffer = MakeBuffer(context, 3 * kRows * sizeof(kiln_felt));
  return [=](uint32_t round) {
    std::vector<kiln_felt> records(3 * kRows);
    std::iota(records.begin(), records.end(), round);
    std::vector<kiln_felt> trace(records.size());
    auto request = Sized<kiln_trace_request>();
    request.chip = KILN_CHIP_BASE_ALU;
    request.trace = KILN_TRACE_MAIN;
    request.count = kRows;
    request.records = records.data();
    request.output = is_queued ? nullptr : trace.data();
    request.output_buffer = is_queued ? buffer.get() : nullptr;
    request.output_words = trace.size();
    Check(kiln_trace_generate(context, &request, nullptr));
    if (is_queued) ReadBuffer(buffer.get(), std::span(trace));
    return DigestOf(trace);
  };
}

}  // namespace

Round Labelling(kiln_context* context) {
  return [=](uint32_t round) { return DigestOf(Hashes(context, 4, 40 + round)); };
}

Round Training(kiln_context* context) {
  static constexpr uint64_t kCount = 9000;
  const std::shared_ptr<kiln_buffer> buffer = MakeBuffer(context, 4 * kCount * sizeof(float));
  WriteBuffer(buffer.get(), std::span<const float>(std::vector<float>(2 * kCount, 0.5F)));
  auto tensor = Sized<kiln_optim_tensor>();
  uint64_t offset = 0;
  for (kiln_optim_array* array : {&tensor.p, &tensor.g, &tensor.m, &tensor.v}) {
    *array = {.buffer = buffer.get(),
              .offset = offset,
              .count = kCount,
              .type = KILN_FLOAT32,
              .reserved = 0};
    offset += kCount;
  }
  const std::shared_ptr<kiln_optimizer> optimizer = MakeOptimizer(context, {&tensor, 1});
  return [=](uint32_t /*round*/) {
    const kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
    const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
    Check(kiln_optim_step(optimizer.get(), &group, 1, &clipping));
    Check(kiln_optim_scale(context, &tensor.g, 1, -0.75F));
    std::vector<float> values(4 * kCount);
    ReadBuffer(buffer.get(), std::span(values));
    return DigestOf(values);
  };
}

// In a batch of several tiles, and in a stream whose match crosses its pieces.
Round Scanning(kiln_context* context) {
  const std::shared_ptr<kiln_scan_rules> rules =
      CompileRules(std::array<std::string_view, 2>{"key[0-4]", "<.*>"});
  const std::shared_ptr<kiln_scan_session> session = MakeScanSession(context, rules.get());
  return [=](uint32_t round) {
    std::string text;
    std::vector<uint64_t> starts;
    for (uint32_t region = 0; region < 100; ++region) {
      starts.push_back(text.size());
      text += fmt::format("{:<1000}key{}", "", (region + round) % 10);
    }
    std::vector<uint32_t> presence = ScanRegions(session.get(), rules.get(), text, starts);
    const UniqueScanStream stream = MakeScanStream(session.get());
    for (const char* piece : {"a<b", round % 2 == 0 ? "c>d" : "cde"}) {
      Check(kiln_scan_stream_write(stream.get(), piece, 3));
    }
    Check(kiln_scan_stream_finish(stream.get(), &presence.emplace_back(), 1));
    return DigestOf(presence);
  };
}

Round TracingGlobally(kiln_context* context) {
  return [=](uint32_t round) {
    constexpr uint64_t kEvents = 6;
    std::vector<kiln_trace_global_event> events(kEvents);
    for (uint32_t i = 0; i < kEvents; ++i) events[i].message[0] = round + i;
    std::vector<kiln_felt> trace(241 * kEvents);
    std::vector<kiln_trace_global_summary> summary(1);
    auto request = Sized<kiln_trace_request>();
    request.chip = KILN_CHIP_GLOBAL;
    request.trace = KILN_TRACE_MAIN;
    request.count = request.fixed_height = kEvents;
    request.has_fixed_height = 1;
    request.records = events.data();
    request.output = trace.data();
    request.output_words = trace.size();
    request.summary = summary.data();
    Check(kiln_trace_generate(context, &request, nullptr));
    return DigestOf(trace) + DigestOf(summary);
  };
}

// The columns are tall enough for every kernel to run.
Round Committing(kiln_context* context) {
  return [=](uint32_t round) {
    const Tables tables{.s = 12, .b = 0, .m = 12, .list = {{.height = 3000, .width = 1}}};
    const UniqueCommitTree tree = CommitTo(context, tables, Generated("f", 3000, 1 + round));
    const OpenedRows opened(tree, {round});
    return HexOf(InfoOf(tree).commitment.words) + HexOf(opened.values);
  };
}

Round TracingToHost(kiln_context* context) { return Tracing(context, false); }
Round TracingToBuffer(kiln_context* context) { return Tracing(context, true); }

}  // namespace kiln::test
