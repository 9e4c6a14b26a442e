
#include <cstring>
#include <random>

#include "cl/embedded.hpp"
#include "core/error.hpp"
#include "trace/family.hpp"
#include "trace/global/reference.hpp"

namespace kiln::impl::trace::global {
namespace {

using Event = kiln_trace_global_event;

// The events begin with a doubling, and two points that cancel. The first square of those events
// has a root that is out of range.
std::vector<Event> Events(uint64_t count, uint32_t seed) {
  constexpr Event kRejectedOnce{.message = {0x0003614d, 0x197124d7, 0x21a52f0d, 0x0cdd68cf,
                                            0x1a5fdd8c, 0x3f27d3ba, 0x6f4ed352, 0x0000f1c0},
                                .is_receive = 0,
                                .kind = 0x26,
                                .padding = {}};
  std::vector<Event> events(4, kRejectedOnce);
  events.back().is_receive = 1;
  std::minstd_rand random(seed + 1);
  while (events.size() < count) {
    Event& event = events.emplace_back();
    for (uint32_t& word : event.message) word = static_cast<uint32_t>(random());
    event.is_receive = random() % 2;
    event.kind = random() % 64;
  }
  return events;
}

void SelfTest(Context& context, TestRound round) {
  // The long test is enough for work-items to take a second event, and for additions to share an
  // inversion.
  const bool is_long = round.depth == TestRound::Depth::kThorough && round.number == 0;
  const std::vector<Event> events = Events(is_long ? 1101 : 69, round.number);
  auto request = Sized<kiln_trace_request>();
  request.chip = KILN_CHIP_GLOBAL;
  request.trace = KILN_TRACE_MAIN;
  request.count = events.size();
  request.records = events.data();

  const Request dimensions = CheckedDimensions(request);
  std::vector<uint32_t> expected(dimensions.words());
  const kiln_trace_global_summary expected_summary =
      GenerateOnHost(std::as_bytes(std::span(events)), dimensions.height, expected.data());

  std::vector<uint32_t> words(expected.size());
  kiln_trace_global_summary summary{};
  request.output = words.data();
  request.output_words = words.size();
  request.summary = &summary;
  Generate(context, CheckedRequest(context, request), context.control());
  if (words != expected || std::memcmp(&summary, &expected_summary, sizeof summary) != 0) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for the Global chip; do not use it",
         context.title());
  }
}

}  // namespace

const Family kFamily{.name = "trace_global",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::global_cpu,
                     .gpu_source = &embedded::global_gpu,
                     .cuda_image = &embedded::global_cuda};

}  // namespace kiln::impl::trace::global
