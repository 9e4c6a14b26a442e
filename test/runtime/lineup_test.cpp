// Providers by name, and going on with the next. Meson has two of pocl's devices pose as GPUs for
// the second suite.
#include "runtime/workloads.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct NamedProviders {
  ~NamedProviders() {
    BreakDown({});
    Inject({});
  }

  static std::string Selected(const char* names) {
    std::vector<uint32_t> ids(kiln_provider_count());
    uint32_t count = 0;
    if (kiln_provider_select(names, ids.data(), &count) != KILN_OK) return kiln_last_error();
    std::string digits;
    for (uint32_t i = 0; i < count; ++i) digits += std::to_string(ids[i]);
    return digits;
  }

  UniqueContext Named(const char* names) {
    kiln_context_options options = log.options();
    options.variant = "cpu";
    return MakeContextByName(names, options);
  }

  static uint32_t ProviderOf(const UniqueContext& context) {
    uint32_t id = 0;
    Check(kiln_context_get_provider(context.get(), &id));
    return id;
  }

  Log log;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(lineup, NamedProviders)

BOOST_AUTO_TEST_CASE(names_stand_for_providers) {
  for (const char* names : {"", "cpu", "all", " cpu\r\n", "0"}) BOOST_TEST(Selected(names) == "0");
  BOOST_TEST(Selected(nullptr) == "0");
  BOOST_TEST(Selected("host, cpu") == "10");
  BOOST_TEST(Contains(Selected("gpu"), "no GPU can be used"));
  BOOST_TEST(Contains(Selected("0,cpu"), "named twice"));
  BOOST_TEST(Contains(Selected("2"), "no provider 2"));
  for (const char* names : {"0,", " ", "-1", "0,gpu", "GPU", "99999999999"}) {
    BOOST_TEST(Contains(Selected(names), "give ids from 0 to 1"));
  }
}

BOOST_AUTO_TEST_CASE(calls_in_host_memory_go_on_and_an_id_does_not) {
  for (const Workload workload : {Labelling, Scanning, TracingGlobally, TracingToHost}) {
    const UniqueContext host = Open("host");
    const UniqueContext named = Named("cpu");
    const UniqueContext numbered = Named("0");
    const Round round = workload(named.get());
    const Round numbered_round = workload(numbered.get());
    round(0);
    numbered_round(0);
    BOOST_TEST(ProviderOf(named) == 0U);
    BreakDown({.kind = Breakdown::Kind::kLost});
    BOOST_TEST(round(1) == workload(host.get())(1));
    BOOST_TEST(ProviderOf(named) == 1U);
    BOOST_CHECK_THROW(numbered_round(1), Failure);
    BreakDown({});
  }
  BOOST_TEST(Contains(log.text(), "Going on with provider 1 (Host reference)"));
}

BOOST_AUTO_TEST_CASE(work_on_buffers_stays_and_its_faults_are_never_hidden) {
  const UniqueContext context = Named("");
  const Round scan = Scanning(context.get());
  const UniqueBuffer buffer = MakeBuffer(context.get(), 4);
  const kiln_optim_array array{buffer.get(), 0, 1, KILN_FLOAT32, 0};
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  BreakDown({.kind = Breakdown::Kind::kSkipped, .strikes = 1});
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  BOOST_CHECK_THROW(scan(0), Failure);
  BOOST_TEST(ProviderOf(context) == 0U);
  BreakDown({.kind = Breakdown::Kind::kLost});
  BOOST_CHECK_THROW(TracingToBuffer(context.get())(0), Failure);
  BOOST_TEST(kiln_self_test(context.get()) == KILN_ERROR_DEVICE);
}

BOOST_AUTO_TEST_CASE(a_shortage_moves_only_its_own_call) {
  const UniqueContext context = Named("");
  TracingToHost(context.get())(0);
  constexpr int kOutOfResources = -5;
  FailLaunches(kOutOfResources);
  ExpectHostsResult(TracingToHost, context.get());
  BOOST_TEST(ProviderOf(context) == 0U);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(lineup_of_gpus, NamedProviders)

BOOST_AUTO_TEST_CASE(gpu_goes_on_with_another_gpu_and_never_with_the_host) {
  BOOST_TEST(Selected("gpu") == "01");
  BOOST_TEST(Selected("cpu") == "2");
  const UniqueContext context = Named("gpu");
  Inject({.kind = Fault::Kind::kZeros, .device = 0});
  ExpectHostsResult(Labelling, context.get());
  BOOST_TEST(ProviderOf(context) == 1U);
  Inject({.kind = Fault::Kind::kZeros, .device = 1});
  BOOST_CHECK_THROW(Labelling(context.get())(0), Failure);
}

BOOST_AUTO_TEST_CASE(a_job_is_shared_and_a_reserve_takes_over_in_the_middle) {
  for (const char* names : {"gpu", ""}) {
    Dataset dataset;
    const UniqueContext context = Named(names);
    kiln_context* const handle = context.get();
    kiln_postdata_options options = dataset.Options();
    options.contexts = &handle;
    options.max_chunk = 100;
    Inject({.kind = Fault::Kind::kZeros, .first_batch = 4, .device = 0});
    BOOST_TEST(kiln_postdata_init(&options) == KILN_OK, kiln_last_error());
    dataset.ExpectKnownData();
    BOOST_TEST(Contains(dataset.notices,
                        *names != '\0' ? "going on without a device" : "Going on with provider 1"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
