#include <cstring>
#include <random>

#include "runtime/devices/lineup.hpp"
#include "shims/opencl_faults.hpp"
#include "trace/family.hpp"
#include "trace/global/reference.hpp"
#include "trace/tracing.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

constexpr size_t kEventWords = 9;
constexpr size_t kSummaryWords = sizeof(kiln_trace_global_summary) / 4;

kiln_trace_request GlobalRequest(uint64_t count, uint64_t height) {
  return RequestFor({{"chip", "global"}, {"count", count}, {"fixed_height", height}});
}

Felts Events(uint64_t count, uint32_t seed) { return Generated("tffffffhk", count, seed); }

Felts EventsOf(const Json& c) {
  const uint64_t count = c.at("count");
  const uint64_t cycle = c.value("cycle", count);
  const Felts first = Generated(c.at("pattern"), cycle, HexWords(Json::array({c.at("seed")}))[0]);
  Felts events;
  for (uint64_t i = 0; i < count; ++i) {
    std::copy_n(&first[i % cycle * kEventWords], kEventWords, std::back_inserter(events));
    if (c.value("flip", false)) events.back() ^= i / cycle % 2;
  }
  return events;
}

Felts WordsOf(const kiln_trace_global_summary& summary) {
  Felts words(kSummaryWords);
  std::memcpy(words.data(), &summary, sizeof summary);
  return words;
}

struct GlobalTrace {
  bool operator==(const GlobalTrace&) const = default;

  Felts trace;
  Felts summary;
};

struct Global : TraceDevice {
  [[nodiscard]] GlobalTrace Queued(kiln_trace_request request, const Felts& events,
                                   uint32_t offset) const {
    const UniqueBuffer summary = Holding(Felts(kSummaryWords + 2, kPoison));
    request.summary_buffer = summary.get();
    request.summary_offset = 1;
    Felts trace = InBuffers(request, events, offset);
    const Felts all = Contents(summary, kSummaryWords + 2);
    BOOST_TEST((all.front() == kPoison && all.back() == kPoison));
    return {.trace = std::move(trace), .summary = {all.begin() + 1, all.end() - 1}};
  }

  [[nodiscard]] GlobalTrace Awaited(kiln_trace_request request, const Felts& events) const {
    kiln_trace_global_summary summary{};
    request.summary = &summary;
    Felts trace = InHostMemory(request, events);
    return {.trace = std::move(trace), .summary = WordsOf(summary)};
  }

  void CompareWithHost(const Felts& events, uint64_t height, uint32_t offset) const {
    const kiln_trace_request request = GlobalRequest(events.size() / kEventWords, height);
    BOOST_TEST((Queued(request, events, offset) == Global{{Open("host")}}.Awaited(request, events)),
               fmt::format("{} of {} rows at {}", request.count, height, offset));
  }
};

void ExpectSummary(const Felts& summary, const Json& c) {
  BOOST_TEST(Felts(summary.begin(), summary.begin() + 14) == HexWords(c.at("final_digest")));
  BOOST_TEST(Fnv1a(std::span(summary).subspan(14)) == Text(c.at("bins_fnv1a64")));
}

// Two messages, each sent or received at random, so that sums of every length double and cancel.
Felts FewMessages(uint64_t count, std::mt19937& random) {
  const Felts messages = Events(2, static_cast<uint32_t>(random()));
  Felts events;
  for (uint64_t i = 0; i < count; ++i) {
    std::copy_n(&messages[random() % 2 * kEventWords], kEventWords, std::back_inserter(events));
    events.back() ^= static_cast<uint32_t>(random() % 2);
  }
  return events;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(trace_global_known_answers, Global)

BOOST_AUTO_TEST_CASE(heights) {
  for (Json c : Cases(Vectors("trace-global.json").at("heights"))) {
    c["chip"] = "global";
    ExpectHeight(c);
  }
}

BOOST_AUTO_TEST_CASE(whole_traces) {
  for (const Json& c : Cases(Vectors("trace-global.json").at("cases"))) {
    BOOST_TEST_INFO_SCOPE(Text(c.at("name")));
    const Felts events = HexWords(c.at("input"));
    for (const GlobalTrace& outcome :
         {Queued(RequestFor(c), events, 3), Awaited(RequestFor(c), events)}) {
      BOOST_TEST(outcome.trace == HexWords(c.at("expected")));
      ExpectSummary(outcome.summary, c);
    }
  }
}

BOOST_AUTO_TEST_CASE(digests) {
  for (const Json& c : Cases(Vectors("trace-global.json").at("digests"))) {
    BOOST_TEST_INFO_SCOPE(Text(c.at("name")));
    const GlobalTrace outcome = Queued(RequestFor(c), EventsOf(c), 0);
    BOOST_TEST(outcome.trace.size() == Number(c.at("width")) * Number(c.at("height")));
    BOOST_TEST(Fnv1a(outcome.trace) == Text(c.at("fnv1a64")));
    ExpectSummary(outcome.summary, c);
  }
}

BOOST_AUTO_TEST_CASE(self_test) {
  BOOST_CHECK_NO_THROW(TestThoroughly(ContextOf(context.get()), trace::global::kFamily));
}

BOOST_AUTO_TEST_SUITE_END()

// Small enough for Oclgrind.
BOOST_FIXTURE_TEST_SUITE(trace_global_geometry, Global)

BOOST_AUTO_TEST_CASE(a_whole_tile_and_a_ragged_end) {
  CompareWithHost(Events(32, 1), 32, 0);
  CompareWithHost(Events(19, 2), 21, 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(trace_global_properties, Global)

BOOST_AUTO_TEST_CASE(awkward_counts_with_doublings_and_identities_agree_with_the_host) {
  std::mt19937 random(20);
  for (const uint64_t count : {0U, 1U, 2U, 3U, 15U, 16U, 17U, 63U, 64U, 255U, 1024U, 2049U}) {
    CompareWithHost(FewMessages(count, random), count, 16);
    const Felts events = Events(count, static_cast<uint32_t>(random()));
    CompareWithHost(events, count + (random() % 300), static_cast<uint32_t>(random() % 20));
  }
}

BOOST_AUTO_TEST_CASE(a_large_trace_agrees_with_the_host) {
  CompareWithHost(Events(9001, 3), 13'312, 0);
}

BOOST_AUTO_TEST_CASE(the_summary_is_optional_and_a_queued_trace_does_not_wait) {
  const kiln_trace_request small = GlobalRequest(40, 64);
  const Felts events = Events(40, 4);
  const Felts expected = Awaited(small, events).trace;
  const UniqueBuffer output = Holding(Felts(2 * expected.size(), kPoison));
  Inject({});
  for (const uint64_t offset : {size_t{0}, expected.size()}) {
    kiln_trace_request request = small;
    request.records = events.data();
    request.output_buffer = output.get();
    request.output_offset = offset;
    Check(kiln_trace_generate(context.get(), &request, nullptr));
  }
  BOOST_TEST(CallsSeen().reads == 0U);
  Felts twice = expected;
  twice.insert(twice.end(), expected.begin(), expected.end());
  BOOST_TEST(Contents(output, twice.size()) == twice);
}

BOOST_AUTO_TEST_CASE(bad_requests_are_named_and_write_nothing) {
  constexpr size_t kWords = 1000;
  Felts events = Events(2, 5);
  const UniqueBuffer buffer = Holding(Felts(kWords, kPoison));
  kiln_trace_global_summary summary{};
  const auto refused = [&](const char* text, const auto& spoil) {
    kiln_trace_request request = GlobalRequest(2, 2);
    request.records = events.data();
    request.output_buffer = buffer.get();
    spoil(request);
    EXPECT_FAILURE(kiln_trace_generate(context.get(), &request, nullptr), kInvalid, text);
  };
  using R = kiln_trace_request;
  refused("only a main trace", [](R& r) { r.trace = KILN_TRACE_PREPROCESSED; });
  refused("fewer than 2^30", [](R& r) { r.count = r.fixed_height = 1 << 30; });
  refused("only KILN_CHIP_GLOBAL", [&](R& r) { r.chip = KILN_CHIP_CONVERT, r.summary = &summary; });
  refused("either", [&](R& r) { r.summary = &summary, r.summary_buffer = buffer.get(); });
  refused("overlap", [&](R& r) { r.summary_buffer = buffer.get(), r.summary_offset = 481; });
  refused("the summary: 334",
          [&](R& r) { r.summary_buffer = buffer.get(), r.summary_offset = 667; });
  events.back() = 2;
  refused("record 1: the flag is 2", [](R& r) { r.check = 1; });
  const UniqueBuffer input = Holding(events);
  refused("record 1: the flag is 2",
          [&](R& r) { r.check = 1, r.records = nullptr, r.records_buffer = input.get(); });
  BOOST_TEST(Contents(buffer, kWords) == Felts(kWords, kPoison));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(trace_global_sums, Global)

// The opposite of a point is on the curve too, and all the sums that build on it agree with each
// other. Only the one step at which it enters is wrong.
BOOST_AUTO_TEST_CASE(one_wrong_point_anywhere_in_the_tree_is_caught) {
  constexpr uint64_t kEvents = 1000;
  constexpr uint64_t kSweepsUp = 9;
  constexpr uint64_t kSweeps = kSweepsUp + 10;
  const Felts events = Events(kEvents, 28);
  for (uint64_t spoilt = 0; spoilt < kSweeps; ++spoilt) {
    context = Open(VariantUnderTest());
    const Felts right = InHostMemory(GlobalRequest(kEvents, kEvents), events);
    uint64_t launches = 0;
    SpoilAfter("sweep", 0, [&](std::span<uint32_t> work, std::span<const uint64_t> arguments) {
      using namespace trace::global;
      // The first of the sums that the launch worked out.
      const bool is_down = launches >= kSweepsUp;
      const uint64_t point = is_down ? arguments[1] + 1 : arguments[2];
      if (launches++ != spoilt) return;
      for (uint64_t w = kDegree; w < kPointWords; ++w) {
        uint32_t& word = work[point + (w * kTilePoints)];
        word = (KILN_TRACE_PRIME - word) % KILN_TRACE_PRIME;
      }
    });
    BOOST_TEST((InHostMemory(GlobalRequest(kEvents, kEvents), events) == right), spoilt);
    BOOST_TEST(launches == 2 * kSweeps);
    Inject({});
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(trace_global_samples)

BOOST_AUTO_TEST_CASE(any_changed_word_of_a_row_or_a_summary_is_noticed) {
  using trace::global::MayBeRow, trace::global::MayBeSummary;
  const Felts events = Events(2, 6);
  const std::span bytes = std::as_bytes(std::span(events));
  Felts columns(size_t{3} * trace::global::kWidth);
  const Felts summary = WordsOf(trace::global::GenerateOnHost(bytes, 3, columns.data()));
  std::array<Felts, 3> rows;
  for (size_t i = 0; i < columns.size(); ++i) rows.at(i % 3).push_back(columns[i]);

  const auto expect_only = [](Felts words, const auto& passes) {
    BOOST_TEST(passes(words));
    for (uint32_t& word : words) {
      word ^= 1;
      BOOST_TEST(!passes(words));
      word ^= 1;
    }
  };
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::span event = bytes.subspan(36 * i, i < 2 ? 36 : 0);
    expect_only(rows.at(i), [&](const Felts& row) { return MayBeRow(event, i, row); });
  }
  expect_only(summary, [&](const Felts& words) { return MayBeSummary(words, 2, rows[1]); });
}

BOOST_AUTO_TEST_SUITE_END()
