#include <random>

#include "kiln/trace.h"
#include "runtime/devices/lineup.hpp"
#include "shims/opencl_faults.hpp"
#include "trace/family.hpp"
#include "trace/tracing.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

// Each of the 15 traces, with the pattern of its records.
std::vector<std::pair<kiln_trace_request, std::string>> EveryTrace() {
  const Json vectors = BundledVectors("trace.json");
  std::map<uint32_t, std::pair<kiln_trace_request, std::string>> found;
  for (const Json& c : vectors.at("digests")) {
    kiln_trace_request request = RequestFor(c);
    request.has_fixed_height = 1;
    request.count = 0;
    found[(2 * request.chip) + request.trace] = {request, Text(c.at("pattern"))};
  }
  BOOST_TEST_REQUIRE(found.size() == 15U);
  std::vector<std::pair<kiln_trace_request, std::string>> traces;
  traces.reserve(found.size());
  for (const auto& entry : found) traces.push_back(entry.second);
  return traces;
}

struct Recursion : TraceDevice {
  void CompareWithHost(uint64_t count, uint64_t height, uint32_t offset) const {
    const TraceDevice host{Open("host")};
    for (auto [request, pattern] : EveryTrace()) {
      request.count = count;
      request.fixed_height = height;
      request.check = 1;
      Felts records = Generated(pattern, count, static_cast<uint32_t>(count + height));
      // The field's two ends are where reductions go wrong.
      for (size_t i = 0; i < records.size(); ++i) {
        if (pattern[i % pattern.size()] == 'f' && records[i] % 5 == 0)
          records[i] = records[i] % 2 * (KILN_TRACE_PRIME - 1);
      }
      BOOST_TEST((InBuffers(request, records, offset) == host.InHostMemory(request, records)),
                 fmt::format("chip {}, trace {}: {} of {} rows at {}", request.chip, request.trace,
                             count, height, offset));
    }
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(trace_known_answers, Recursion)

BOOST_AUTO_TEST_CASE(heights) {
  for (const Json& c : Cases(Vectors("trace.json").at("heights"))) ExpectHeight(c);
}

BOOST_AUTO_TEST_CASE(whole_traces) {
  for (const Json& c : Cases(Vectors("trace.json").at("cases"))) {
    BOOST_TEST_INFO_SCOPE(Text(c.at("name")));
    const kiln_trace_shape shape = ShapeOf(RequestFor(c));
    BOOST_TEST(shape.width == Number(c.at("width")));
    BOOST_TEST(shape.height == Number(c.at("height")));
    BOOST_TEST(shape.record_bytes == 4 * Number(c.at("record_words")));
    BOOST_TEST(InBuffers(RequestFor(c), HexWords(c.at("input")), 3) == HexWords(c.at("expected")));
    BOOST_TEST(InHostMemory(RequestFor(c), HexWords(c.at("input"))) == HexWords(c.at("expected")));
  }
}

BOOST_AUTO_TEST_CASE(digests) {
  for (const Json& c : Cases(Vectors("trace.json").at("digests"))) {
    const Felts records =
        Generated(c.at("pattern"), c.at("count"), HexWords(Json::array({c.at("seed")}))[0]);
    const Felts trace = InBuffers(RequestFor(c), records, 0);
    BOOST_TEST(Fnv1a(trace) == Text(c.at("fnv1a64")), Text(c.at("name")));
  }
}

BOOST_AUTO_TEST_CASE(self_test) {
  BOOST_CHECK_NO_THROW(TestThoroughly(ContextOf(context.get()), trace::kFamily));
}

BOOST_AUTO_TEST_SUITE_END()

// Small enough for Oclgrind.
BOOST_FIXTURE_TEST_SUITE(trace_geometry, Recursion)

BOOST_AUTO_TEST_CASE(every_trace_with_a_ragged_end) {
  CompareWithHost(32, 32, 0);
  CompareWithHost(67, 85, 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(trace_properties, Recursion)

BOOST_AUTO_TEST_CASE(awkward_heights_agree_with_the_host) {
  std::mt19937 random(7);
  for (const uint64_t height : {0U, 1U, 15U, 17U, 127U, 129U, 1023U, 2049U, 4200U}) {
    CompareWithHost(random() % (height + 1), height, static_cast<uint32_t>(random() % 20));
    CompareWithHost(height, height, 16);
  }
}

BOOST_AUTO_TEST_CASE(large_traces_agree_whether_or_not_they_are_aligned) {
  for (auto [request, pattern] : EveryTrace()) {
    request.fixed_height = 16 * (1 + (1 << 17) / ShapeOf(request).width);
    request.count = request.fixed_height - 300;
    const Felts records = Generated(pattern, request.count, 1);
    const Felts expected = TraceDevice{Open("host")}.InHostMemory(request, records);
    BOOST_TEST(
        (InBuffers(request, records, 0) == expected && InBuffers(request, records, 4) == expected));
  }
}

BOOST_AUTO_TEST_CASE(many_traces_fill_one_buffer_with_no_wait_between_them) {
  constexpr size_t kWords = 40'000;
  const UniqueBuffer dense = Holding(Felts(kWords, kPoison));
  Felts expected;
  const auto traces = EveryTrace();
  for (const bool queued : {false, true}) {
    Inject({});
    uint64_t offset = 0;
    for (auto [request, pattern] : traces) {
      request.count = 70;
      request.fixed_height = 77;
      Felts records = Generated(pattern, request.count, 5);
      if (!queued) {
        std::ranges::copy(InHostMemory(request, records), std::back_inserter(expected));
        continue;
      }
      request.records = records.data();
      request.output_buffer = dense.get();
      request.output_offset = offset;
      auto shape = Sized<kiln_trace_shape>();
      Check(kiln_trace_generate(context.get(), &request, &shape));
      std::ranges::fill(records, kPoison);
      offset += shape.width * shape.height;
    }
  }
  BOOST_TEST(CallsSeen().reads == 0U);
  expected.resize(kWords, kPoison);
  BOOST_TEST(Contents(dense, kWords) == expected);
}

BOOST_AUTO_TEST_CASE(a_trace_to_host_memory_spares_the_records_of_a_queued_one) {
  const TraceDevice host{Open("host")};
  auto [request, pattern] = EveryTrace().front();
  request.count = request.fixed_height = 1 << 16;
  const size_t words = ShapeOf(request).width * request.fixed_height;
  const UniqueBuffer output = Holding(Felts(words, kPoison));
  for (const uint32_t seed : {1U, 3U, 5U}) {
    const Felts first = Generated(pattern, request.count, seed);
    const Felts second = Generated(pattern, request.count, seed + 1);
    Felts second_trace(words);
    kiln_trace_request queued = request;
    queued.records = first.data();
    queued.output_buffer = output.get();
    kiln_trace_request awaited = request;
    awaited.records = second.data();
    awaited.output = second_trace.data();
    awaited.output_words = words;

    Check(kiln_trace_generate(context.get(), &queued, nullptr));
    Check(kiln_trace_generate(context.get(), &awaited, nullptr));
    BOOST_TEST((Contents(output, words) == host.InHostMemory(request, first)));
    BOOST_TEST((second_trace == host.InHostMemory(request, second)));
  }
}

BOOST_AUTO_TEST_CASE(the_check_names_the_first_bad_record_and_nothing_is_written) {
  for (auto [request, pattern] : EveryTrace()) {
    request.count = request.fixed_height = 4200;
    request.check = 1;
    const size_t words = ShapeOf(request).width * request.fixed_height;
    const UniqueBuffer output = Holding(Felts(words, kPoison));
    request.output_buffer = output.get();
    for (const size_t word : {size_t{0}, pattern.size() - 1}) {
      Felts records = Generated(pattern, request.count, 3);
      const size_t kind = std::string_view("bo").find(pattern[word]);
      const std::array<std::pair<uint32_t, std::string>, 3> faults{
          {{0x102, "the flag is 2"},
           {0x100, "the opcode is 256"},
           {KILN_TRACE_PRIME, fmt::format("word {} is 0x7f000001", word)}}};
      const auto& [value, message] = faults.at(std::min<size_t>(kind, 2));
      for (const size_t record : {4199U, 1234U, 1235U})
        records[(record * pattern.size()) + word] = value;
      const UniqueBuffer input = Holding(records);
      for (const bool in_buffer : {false, true}) {
        request.records = in_buffer ? nullptr : records.data();
        request.records_buffer = in_buffer ? input.get() : nullptr;
        EXPECT_FAILURE(kiln_trace_generate(context.get(), &request, nullptr), kInvalid,
                       "record 1234: " + message);
      }
    }
    BOOST_TEST(Contents(output, words) == Felts(words, kPoison));
  }
}

BOOST_AUTO_TEST_CASE(bad_requests_are_named_and_write_nothing) {
  const UniqueBuffer buffer = Holding(Felts(200, kPoison));
  auto good = Sized<kiln_trace_request>();
  good.trace = KILN_TRACE_MAIN;
  good.count = 2;
  good.records_buffer = buffer.get();
  good.output_buffer = buffer.get();
  good.output_offset = 8;
  const auto refused = [&](const char* text, const auto& spoil) {
    kiln_trace_request request = good;
    spoil(request);
    EXPECT_FAILURE(kiln_trace_generate(context.get(), &request, nullptr), kInvalid, text);
  };
  using R = kiln_trace_request;
  refused("2 records do not fit in the fixed height of 1",
          [](R& r) { r.fixed_height = r.has_fixed_height = 1; });
  refused("has_fixed_height is 0", [](R& r) { r.fixed_height = 2; });
  refused("overflow", [](R& r) { r.count = UINT64_MAX; });
  refused("overflow", [](R& r) { r.has_fixed_height = 1, r.fixed_height = uint64_t{1} << 62; });
  refused("the trace: 128 elements", [](R& r) { r.output_offset = 73; });
  refused("the records: 32 elements", [](R& r) { r.records_offset = 772; });
  refused("multiple of 4", [](R& r) { r.records_offset = 2; });
  refused("overlap", [](R& r) { r.output_offset = 7; });
  refused("request.records is null", [](R& r) { r.records_buffer = nullptr; });
  refused("either", [](R& r) { r.records = &r; });
  refused("output_words is 0", [](R& r) { r.output_buffer = nullptr, r.output_offset = 0; });
  refused("output_words is 127", [](R& r) { r.output_words = 127; });
  refused("request.chip is 9", [](R& r) { r.chip = 9; });
  refused("only a main trace",
          [](R& r) { r.chip = KILN_CHIP_PREFIX_SUM_CHECKS, r.trace = KILN_TRACE_PREPROCESSED; });
  BOOST_TEST(Contents(buffer, 200) == Felts(200, kPoison));
  // Unchecked, a word that is no field element is copied through, as SP1 does.
  Check(kiln_trace_generate(context.get(), &good, nullptr));
  const Felts after = Contents(buffer, 11);
  BOOST_TEST((after[9] == kPoison && after[10] == 0));
}

BOOST_AUTO_TEST_SUITE_END()
