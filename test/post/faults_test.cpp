#include <cstring>

#include "runtime/devices/lineup.hpp"
#include "shims/opencl_faults.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;
using Kind = Fault::Kind;

namespace {

struct FaultyDevice {
  FaultyDevice() {
    Check(kiln_post_prepare(Open(VariantUnderTest()).get(), kN, &plan));
    count = kWaves * plan.labels_in_flight;
    request = LabelRequest(kN, count, 256, labels);
    request.max_batch = static_cast<uint32_t>(4 * plan.labels_in_flight);
  }
  ~FaultyDevice() { Inject({}); }

  kiln_status Run(const Fault& fault) {
    context = Open(forced, log.options());
    Inject(fault);
    const kiln_status status = kiln_post_range(context.get(), &request, 0, count - 1, &result);
    BOOST_TEST(FaultsInjected() > 0U);
    return status;
  }

  void ExpectRecovery(const Fault& fault, const std::string& logged) {
    BOOST_TEST(Run(fault) == KILN_OK, kiln_last_error());
    BOOST_TEST(result.computed == count);
    ExpectValidPrefix();
    BOOST_TEST(Contains(log.text(), logged));
  }

  void ExpectValidPrefix() const {
    if (result.computed == 0) return;
    // Computed once: under a sanitizer, the host takes longer than all the rest.
    static const Bytes expected = HostHashes(kN, kWaves * plan.labels_in_flight);
    BOOST_TEST_REQUIRE(32 * result.computed <= expected.size());
    BOOST_TEST(std::memcmp(labels.data(), expected.data(), 32 * result.computed) == 0);
  }

  [[nodiscard]] Fault WrongLane(uint64_t first_batch, uint64_t batches = UINT32_MAX) const {
    return {.kind = Kind::kWrongLane,
            .first_batch = first_batch,
            .batches = batches,
            .lane = plan.labels_in_flight - 1,
            .lanes = plan.labels_in_flight};
  }

  static constexpr uint64_t kN = 4;
  static constexpr uint64_t kWaves = 300;
  std::string forced = VariantUnderTest();
  kiln_post_plan plan = Sized<kiln_post_plan>();
  uint64_t count = 0;
  Log log;
  UniqueContext context;
  Bytes labels;
  kiln_post_request request{};
  kiln_post_result result = Sized<kiln_post_result>();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(post_faults, FaultyDevice)

BOOST_AUTO_TEST_CASE(a_device_that_returns_zeros_is_dropped) {
  EXPECT_FAILURE(Run({.kind = Kind::kZeros}), KILN_ERROR_DEVICE, "stale, unwritten or damaged");
  BOOST_TEST(result.computed == 0U);
  BOOST_TEST(labels == Bytes(labels.size(), 0xee));
  Inject({});
  EXPECT_FAILURE(kiln_self_test(context.get()), KILN_ERROR_DEVICE, "no longer used");
}

BOOST_AUTO_TEST_CASE(a_lone_label_skips_the_device_unless_a_shape_is_forced) {
  const auto launches = [&](const std::string& variant, uint64_t n) {
    Inject({});
    BOOST_TEST(Hashes(Open(variant).get(), n, 1) == HostHashes(n, 1));
    return CallsSeen().launches;
  };
  BOOST_TEST(launches("", kN) == 0U);
  BOOST_TEST(launches(VariantUnderTest(), kN) > 0U);
  context = Open("");
  for (const uint64_t n : {4U, 8U, 4U}) BOOST_TEST(Hashes(context.get(), n, 1) == HostHashes(n, 1));
}

BOOST_AUTO_TEST_CASE(one_batch_of_zeros_is_repeated) {
  ExpectRecovery({.kind = Kind::kZeros, .first_batch = 5, .batches = 1}, "stale, unwritten");
}

BOOST_AUTO_TEST_CASE(the_self_test_fails_on_a_fault_that_a_retry_mends) {
  context = Open(VariantUnderTest());
  Inject({.kind = Kind::kZeros, .batches = 1});
  EXPECT_FAILURE(kiln_self_test(context.get()), KILN_ERROR_DEVICE, "fails the known answers");
}

BOOST_AUTO_TEST_CASE(one_stale_batch_is_repeated) {
  ExpectRecovery({.kind = Kind::kStale, .first_batch = 5, .batches = 1}, "stale, unwritten");
}

BOOST_AUTO_TEST_CASE(one_wrong_batch_with_valid_seals_is_caught_by_its_sample) {
  ExpectRecovery({.kind = Kind::kWrongBatch, .first_batch = 5, .batches = 1},
                 "differs from the host's");
}

BOOST_AUTO_TEST_CASE(a_lane_that_is_always_wrong_delivers_nothing) {
  // `quad` has too few lanes to meet this one, and would rightly take over from `lane`.
  if (forced == "gpu") forced = "lane";
  EXPECT_FAILURE(Run(WrongLane(0)), KILN_ERROR_DEVICE,
                 fmt::format("lane {} of", plan.labels_in_flight - 1));
  BOOST_TEST(labels == Bytes(labels.size(), 0xee));
}

BOOST_AUTO_TEST_CASE(a_lane_that_fails_mid_job_voids_the_labels_since_the_last_known_wave) {
  // Batch 45 is in the second full stretch, after the early one of two waves.
  EXPECT_FAILURE(Run(WrongLane(45)), KILN_ERROR_DEVICE, "fails a known answer");
  BOOST_TEST(result.computed == 130 * plan.labels_in_flight);
  ExpectValidPrefix();
}

BOOST_AUTO_TEST_CASE(even_a_short_call_checks_the_lanes_that_it_used) {
  count = 7;
  EXPECT_FAILURE(Run({.kind = Kind::kWrongLane, .first_batch = 1, .lane = 6, .lanes = UINT32_MAX}),
                 KILN_ERROR_DEVICE, "lane 6 of");
  BOOST_TEST(result.computed == 0U);
}

BOOST_AUTO_TEST_CASE(a_lane_that_goes_bad_spoils_no_call_of_any_length) {
  const uint64_t wave = plan.labels_in_flight;
  for (const uint64_t labels_of_call : {wave / 2, (wave / 2) + 1, wave, wave + 1, 9 * wave}) {
    const uint64_t lanes = std::min(labels_of_call, wave);
    for (const uint64_t lane : {uint64_t{0}, lanes / 2, lanes - 1}) {
      Inject({});
      context = Open(VariantUnderTest());
      Check(kiln_post_prepare(context.get(), kN, nullptr));
      Inject({.kind = Fault::Kind::kWrongLane, .lane = lane, .lanes = wave});
      BOOST_TEST(kiln_post_range(context.get(), &request, 0, labels_of_call - 1, &result) ==
                     KILN_ERROR_DEVICE,
                 labels_of_call << " labels, lane " << lane);
      BOOST_TEST(result.computed == 0U);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_lane_that_fails_until_it_is_noticed_is_made_good) {
  bool was_noticed = false;
  auto options = Sized<kiln_context_options>();
  options.log_user_data = &was_noticed;
  options.log = [](void* noticed, int32_t level, const char* /*message*/) {
    if (level != KILN_LOG_WARNING) return;
    *static_cast<bool*>(noticed) = true;
    Inject({});
  };
  context = Open(VariantUnderTest(), options);
  Inject(WrongLane(45));
  Check(kiln_post_range(context.get(), &request, 0, count - 1, &result));
  BOOST_TEST(was_noticed);
  BOOST_TEST(result.computed == count);
  ExpectValidPrefix();
}

BOOST_AUTO_TEST_CASE(computing_twice_catches_a_single_wrong_label) {
  request.check = KILN_POST_CHECK_TWICE;
  for (const uint64_t batch : {5U, 6U}) {
    Fault fault = WrongLane(batch, 1);
    fault.lanes = UINT32_MAX;
    ExpectRecovery(fault, "two lanes disagree");
  }
}

BOOST_AUTO_TEST_CASE(a_false_solution_is_never_returned) {
  request.labels = nullptr;
  std::ranges::fill(request.difficulty, 0xff);
  // Label 0 qualifies, and is the one wrong label, which a sample is unlikely to hit.
  request.search = KILN_POST_SEARCH_FIRST;
  BOOST_TEST(Run({.kind = Kind::kWrongLane, .first_batch = 1, .batches = 1, .lanes = UINT32_MAX}) ==
             KILN_OK);
  BOOST_TEST(Hex(result.hash) == Hex(HostHashes(kN, 1)));
}

BOOST_AUTO_TEST_CASE(a_device_that_is_lost_gives_a_clear_error) {
  constexpr int kDeviceNotAvailable = -2;
  constexpr int kOutOfResources = -5;  // How NVIDIA's driver reports it.
  EXPECT_FAILURE(Run({.kind = Kind::kLost, .first_batch = 45, .code = kDeviceNotAvailable}),
                 KILN_ERROR_DEVICE, "OpenCL error -2");
  BOOST_TEST(result.computed > 0U);
  ExpectValidPrefix();
  if (!IsFullRun()) return;  // Each smaller plan is another build.
  EXPECT_FAILURE(Run({.kind = Kind::kLost, .first_batch = 45, .code = kOutOfResources}),
                 KILN_ERROR_OUT_OF_MEMORY, "if it was lost");
  ExpectValidPrefix();
}

BOOST_AUTO_TEST_CASE(a_kernel_that_is_refused_at_its_launch_gives_way_to_its_plain_form) {
  constexpr int kInvalidWorkGroupSize = -54;
  ExpectRecovery({.kind = Kind::kLost, .batches = 1, .code = kInvalidWorkGroupSize},
                 "trying another kernel");
  BOOST_TEST(Contains(log.text(), fmt::format("plan: {}-plain at", plan.shape)));
}

BOOST_AUTO_TEST_CASE(a_kernel_that_is_refused_in_both_forms_gives_way_to_the_next_shape) {
  constexpr int kInvalidWorkGroupSize = -54;
  ExpectRecovery({.kind = Kind::kLost, .batches = 2, .code = kInvalidWorkGroupSize},
                 "trying another kernel");
  auto after = Sized<kiln_post_plan>();
  Check(kiln_post_prepare(context.get(), kN, &after));
  BOOST_TEST(after.shape != plan.shape);
}

BOOST_AUTO_TEST_CASE(one_launch_that_runs_out_of_resources_is_repeated_at_full_size) {
  ExpectRecovery({.kind = Kind::kOutOfMemory, .first_batch = 45, .batches = 1}, "OpenCL error -4");
  auto after = Sized<kiln_post_plan>();
  Check(kiln_post_prepare(context.get(), kN, &after));
  BOOST_TEST(after.scratch_bytes == plan.scratch_bytes);
}

BOOST_AUTO_TEST_CASE(a_cancelled_call_keeps_no_unchecked_label) {
  const UniqueControl control = MakeControl();
  request.control = control.get();
  request.user_data = control.get();
  request.progress = [](void* steering, uint64_t done, uint64_t total) {
    if (done > total / 10) kiln_control_cancel(static_cast<kiln_control*>(steering));
  };
  const kiln_status status = Run(WrongLane(6));
  BOOST_TEST((status == KILN_ERROR_CANCELLED || status == KILN_ERROR_DEVICE));
  BOOST_TEST(result.computed > 0U);
  ExpectValidPrefix();
}

BOOST_AUTO_TEST_CASE(a_program_stays_proven_after_the_devices_faults_are_forgiven) {
  context = Open(VariantUnderTest(), log.options());
  const Health& health = ContextOf(context.get()).health();
  Hashes(context.get(), kN, 40);
  for (int fault = 0; fault < 2; ++fault) {
    Inject({.kind = Kind::kZeros, .batches = 1});
    Hashes(context.get(), kN, 40);
  }
  BOOST_TEST_REQUIRE(health.faults() == 2U);
  while (health.faults() != 0) Hashes(context.get(), kN, 40);
  Inject({.kind = Kind::kZeros, .batches = 2});
  BOOST_TEST(Hashes(context.get(), kN, 40) == HostHashes(kN, 40));
  BOOST_TEST(health.faults() == 2U);
  BOOST_TEST(log.text().find("another kernel") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_search_goes_on_with_less_memory_when_another_program_takes_some) {
  constexpr uint64_t kLargeN = 4096;
  const UniqueControl control = MakeControl();
  auto options = Sized<kiln_context_options>();
  options.log_user_data = control.get();
  options.log = [](void* steering, int32_t /*level*/, const char* message) {
    // One trial is enough to show that the search has gone on.
    if (!std::string_view(message).starts_with("trial:")) return;
    kiln_control_cancel(static_cast<kiln_control*>(steering));
  };
  context = Open(VariantUnderTest(), options);
  Inject({});
  Check(kiln_post_prepare(context.get(), kLargeN, &plan));
  Inject({.kind = Kind::kOutOfMemory, .memory = CallsSeen().allocated - (plan.scratch_bytes / 8)});
  BOOST_TEST(kiln_post_tune(context.get(), kLargeN, control.get(), nullptr) ==
             KILN_ERROR_CANCELLED);
  BOOST_TEST(FaultsInjected() > 0U);
}

BOOST_AUTO_TEST_CASE(a_lazy_allocation_that_fails_at_first_use_shrinks_the_plan) {
  constexpr uint64_t kLargeN = 4096;
  Check(kiln_post_prepare(Open(VariantUnderTest()).get(), kLargeN, &plan));
  context = Open(VariantUnderTest());
  // The batches' own buffers come on top of the scratch.
  Inject({.kind = Kind::kOutOfMemory, .memory = plan.scratch_bytes + (1 << 20)});
  BOOST_TEST(Hashes(context.get(), kLargeN, 50) == HostHashes(kLargeN, 50));
  BOOST_TEST(FaultsInjected() > 0U);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(post_gpu_faults, FaultyDevice)

BOOST_AUTO_TEST_CASE(one_stuck_bit_at_the_far_end_is_found_before_use_and_mid_job) {
  for (const uint64_t first_batch : {0U, 45U}) {
    EXPECT_FAILURE(Run({.kind = Kind::kStuckBit, .first_batch = first_batch}), KILN_ERROR_DEVICE,
                   "its memory does not keep");
    BOOST_TEST(result.computed == (first_batch == 0 ? 0 : 130 * plan.labels_in_flight));
  }
}

BOOST_AUTO_TEST_CASE(a_bit_that_sticks_is_found_by_a_call_of_two_waves) {
  count = 2 * plan.labels_in_flight;
  EXPECT_FAILURE(Run({.kind = Kind::kStuckBit, .first_batch = 1}), KILN_ERROR_DEVICE,
                 "its memory does not keep");
  BOOST_TEST(result.computed == 0U);
}

// Each trial of a challenger begins with a first known wave, as the start does.
BOOST_AUTO_TEST_CASE(a_wrong_answer_while_tuning_counts_against_the_device) {
  auto options = log.options();
  options.log = [](void* /*user_data*/, int32_t /*level*/, const char* message) {
    if (std::string_view(message).starts_with("trial:")) Inject({.kind = Kind::kWrongBatch});
  };
  options.cache_dir = "";
  context = Open("lane", options);
  EXPECT_FAILURE(kiln_post_tune(context.get(), kN, nullptr, nullptr), KILN_ERROR_DEVICE,
                 "no longer used");
  BOOST_TEST(FaultsInjected() == 3U);
}

BOOST_AUTO_TEST_CASE(a_shape_that_does_not_build_gives_way_to_the_next) {
  auto options = Sized<kiln_context_options>();
  options.cache_dir = "";
  context = Open("gpu", options);
  Inject({.kind = Kind::kBuild, .kernel = "fill_lane"});
  Check(kiln_post_prepare(context.get(), kN, &plan));
  BOOST_TEST(plan.shape == "quad");
}

BOOST_AUTO_TEST_SUITE_END()
