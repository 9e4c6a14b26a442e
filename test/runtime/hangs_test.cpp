// Work that never completes. A wait without an end shows as the suite's timeout.
#include "runtime/workloads.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/dataset.hpp"
#include "support/setting.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

constexpr const char* kTimeout = "KILN_DEVICE_TIMEOUT";

struct HangingDevice {
  ~HangingDevice() {
    BreakDown({});
    Inject({});
  }

  static void ExpectFailure(const Round& round, const char* text) {
    BOOST_CHECK_EXCEPTION(round(1), Failure, [&](const Failure& failure) {
      return failure.status() == KILN_ERROR_DEVICE && Contains(failure.what(), text);
    });
  }

  // The limit is short only once nothing is left to compile.
  static void ExpectEveryFamilyToEnd(const std::function<void(bool)>& set_hanging) {
    for (const Workload workload : kWorkloads) {
      const UniqueContext context = Open(VariantUnderTest());
      const Round round = workload(context.get());
      round(0);
      const Setting limit(kTimeout, "1");
      set_hanging(true);
      ExpectFailure(round, "did not finish in");
      set_hanging(false);
      ExpectFailure(round, "no longer used");
    }
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(hangs, HangingDevice)

BOOST_AUTO_TEST_CASE(every_family_gives_the_device_up_and_its_handles_can_be_destroyed) {
  ExpectEveryFamilyToEnd([](bool hangs) {
    BreakDown({.kind = hangs ? Breakdown::Kind::kHung : Breakdown::Kind::kNone});
  });
}

BOOST_AUTO_TEST_CASE(kilns_own_work_has_its_limit_on_a_shared_queue_too) {
  const UniqueContext context = Open("cpu");
  _cl_command_queue* queue = nullptr;
  Check(kiln_context_get_queue(context.get(), &queue));
  const Round round = Training(context.get());
  round(0);
  const Setting limit(kTimeout, "1");
  BreakDown({.kind = Breakdown::Kind::kHung});
  ExpectFailure(round, "did not finish in");
}

BOOST_AUTO_TEST_CASE(labels_go_on_after_one_hang) {
  Log log;
  const UniqueContext context = Open("cpu", log.options());
  Hashes(context.get(), 4, 40);
  const Setting limit(kTimeout, "3");
  Inject({.kind = Fault::Kind::kHung, .batches = 1});
  ExpectHostsResult(Labelling, context.get());
  BOOST_TEST(Contains(log.text(), "did not finish in 3 s"));
}

BOOST_AUTO_TEST_CASE(a_hang_in_a_first_check_tries_no_other_program) {
  Log log;
  const UniqueContext context = Open("cpu", log.options());
  const Setting limit(kTimeout, "1");
  BreakDown({.kind = Breakdown::Kind::kHung});
  ExpectFailure(TracingToHost(context.get()), "did not finish in");
  BOOST_TEST(log.text().find("another kernel") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(destroying_returns_and_lent_memory_that_hung_work_may_use_is_not_handed_back) {
  static float value = 1;
  auto owner = std::make_shared<int>();
  UniqueContext context = Open("cpu");
  UniqueBuffer buffer = WrapHost(context.get(), std::span(&value, 1), owner);
  const kiln_optim_array array{buffer.get(), 0, 1, KILN_FLOAT32, 0};
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  Check(kiln_context_finish(context.get()));
  const Setting limit(kTimeout, "1");
  BreakDown({.kind = Breakdown::Kind::kHung});
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  buffer.reset();
  context.reset();
  BOOST_TEST(owner.use_count() == 2);
}

// Meson gives pocl two devices.
BOOST_AUTO_TEST_CASE(the_other_device_finishes_the_job) {
  Dataset dataset;
  const std::array devices{MakeContext(OpenClProvider(0)), MakeContext(OpenClProvider(1))};
  std::array handles{devices[0].get(), devices[1].get()};
  for (kiln_context* device : handles) Hashes(device, dataset.n, 40);
  kiln_postdata_options options = dataset.Options();
  options.contexts = handles.data();
  options.context_count = handles.size();
  const Setting limit(kTimeout, "2");
  Inject({.kind = Fault::Kind::kHung, .device = 1});
  BOOST_TEST(kiln_postdata_init(&options) == KILN_OK, kiln_last_error());
  dataset.ExpectKnownData();
  BOOST_TEST(Contains(dataset.notices, "going on without a device"));
  BOOST_TEST(Contains(dataset.notices, "did not finish in"));
}

BOOST_AUTO_TEST_CASE(a_mistyped_limit_is_refused_at_once) {
  for (const char* text : {"soon", "-1", "1.5", "30s", "99999999999"}) {
    const Setting limit(kTimeout, text);
    kiln_context* context = nullptr;
    EXPECT_FAILURE(kiln_context_create(0, nullptr, &context), kInvalid, "whole number of seconds");
  }
  const Setting limit(kTimeout, " 0\r\n");
  BOOST_CHECK_NO_THROW(Open("cpu"));
}

BOOST_AUTO_TEST_SUITE_END()

// The stand-in ends the process at any call that would wait for the stuck stream.
BOOST_FIXTURE_TEST_SUITE(cuda_hangs, HangingDevice)

BOOST_AUTO_TEST_CASE(nothing_waits_for_a_stuck_card) {
  const UniqueContext labels = Open("cuda");
  const UniqueContext traces = Open("cuda");
  const UniqueContext bystander = Open("cuda");
  for (const Workload workload : kWorkloads) workload(bystander.get())(0);
  const std::array rounds{Labelling(labels.get()), TracingToBuffer(traces.get())};
  for (const Round& round : rounds) round(0);
  const Setting limit(kTimeout, "1");
  const Setting hanging("STANDIN_HANGS", "1");
  for (const Round& round : rounds) ExpectFailure(round, "did not finish in");
}

BOOST_AUTO_TEST_SUITE_END()
