// Long work goes in launches of bounded length, each of which is checked.
#include <numeric>

#include "commit/committing.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_AUTO_TEST_SUITE(long_work)

// On a processor, the GPU shapes take the least work in a launch.
BOOST_AUTO_TEST_CASE(a_long_pass_over_gradients_is_split_and_no_part_may_be_skipped) {
  const UniqueContext context = Open("gpu");
  std::vector<uint16_t> halves(40'000'000, 0x3f80);
  const UniqueBuffer buffer = WrapHost(context.get(), std::span(halves));
  kiln_optim_array array{buffer.get(), 0, 1, KILN_BFLOAT16, 0};
  Check(kiln_optim_scale(context.get(), &array, 1, 1));
  array.count = halves.size();
  Inject({});
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  Check(kiln_context_finish(context.get()));
  BOOST_TEST(CallsSeen().launches == 2U);
  BOOST_TEST((std::ranges::count(halves, 0x4000) == std::ssize(halves)));

  BreakDown({.kind = Breakdown::Kind::kSkipped, .strikes = 1});
  Check(kiln_optim_scale(context.get(), &array, 1, 1));
  EXPECT_FAILURE(kiln_context_finish(context.get()), KILN_ERROR_DEVICE, "skipped queued work");
  BreakDown({});
}

BOOST_AUTO_TEST_CASE(the_global_chip_is_the_same_in_several_launches) {
  constexpr uint64_t kEvents = 21'000;
  std::vector<kiln_trace_global_event> events(kEvents);
  for (uint32_t i = 0; i < kEvents; ++i) events[i].message[0] = i;
  auto request = Sized<kiln_trace_request>();
  request.chip = KILN_CHIP_GLOBAL;
  request.trace = KILN_TRACE_MAIN;
  request.count = kEvents;
  request.has_fixed_height = 1;
  request.fixed_height = 4 * kEvents;
  request.records = events.data();
  request.output_words = 241 * request.fixed_height;
  const auto generate = [&](const char* variant) {
    std::vector<kiln_felt> trace(request.output_words);
    request.output = trace.data();
    Inject({});
    Check(kiln_trace_generate(Open(variant).get(), &request, nullptr));
    return std::pair(trace, CallsSeen().launches);
  };
  const auto [whole, few_launches] = generate("cpu");
  const auto [split, more_launches] = generate("gpu");
  BOOST_TEST(more_launches == few_launches + 2);
  BOOST_TEST((split == whole));
}

// In one piece, they would share one time limit, and could not be cancelled.
BOOST_AUTO_TEST_CASE(many_tiny_launches_go_in_several_pieces) {
  const UniqueContext context = Open("cpu");
  TreeOver(context.get(), 0, 1, Felts(1));
  Inject({});
  TreeOver(context.get(), 0, 20'000, Felts(20'000));
  BOOST_TEST(CallsSeen().launches >= 5000U);
  BOOST_TEST(CallsSeen().flushes >= CallsSeen().launches / 260);
}

// The samples of 400 traces do not fit in the ledger at once.
BOOST_AUTO_TEST_CASE(every_queued_traces_samples_are_read_however_many_follow) {
  const UniqueContext context = Open("cpu");
  std::vector<kiln_felt> records(size_t{3} * 32);
  std::iota(records.begin(), records.end(), 1);
  const UniqueBuffer output = MakeBuffer(context.get(), 4 * records.size());
  auto request = Sized<kiln_trace_request>();
  request.chip = KILN_CHIP_BASE_ALU;
  request.trace = KILN_TRACE_MAIN;
  request.count = 32;
  request.records = records.data();
  request.output_buffer = output.get();
  Check(kiln_trace_generate(context.get(), &request, nullptr));
  Check(kiln_context_finish(context.get()));
  std::ranges::reverse(records);
  BreakDown({.kind = Breakdown::Kind::kLostWrite, .strikes = 1});
  kiln_status status = KILN_OK;
  for (int trace = 0; trace < 400 && status == KILN_OK; ++trace) {
    status = kiln_trace_generate(context.get(), &request, nullptr);
  }
  if (status == KILN_OK) status = kiln_context_finish(context.get());
  EXPECT_FAILURE(status, KILN_ERROR_DEVICE, "got it wrong");
  BreakDown({});
}

BOOST_AUTO_TEST_SUITE_END()
