// What the checks cost a GPU shape, counted in lanes and batches, and what they still catch.
#include <thread>

#include "core/os/system.hpp"
#include "post/plan/tuner.hpp"
#include "runtime/devices/lineup.hpp"
#include "shims/opencl_faults.hpp"
#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct CountedCard {
  CountedCard() {
    auto plan = Sized<kiln_post_plan>();
    Check(kiln_post_prepare(context.get(), kN, &plan));
    wave = plan.labels_in_flight;
  }
  ~CountedCard() { Inject({}); }

  uint64_t LanesComputedFor(uint64_t count) const {
    Inject({});
    BOOST_TEST((Hashes(context.get(), kN, count) == HostHashes(kN, count)));
    return CallsSeen().labels;
  }

  static constexpr uint64_t kN = 4;
  Log log;
  UniqueContext context = Open(VariantUnderTest(), log.options());
  uint64_t wave = 0;
};

// Its cache is its own, so the plans that a test stores there reach no other test.
struct CardWithEmptyCache : TemporaryDirectory {
  UniqueContext OpenOnCache() {
    kiln_context_options options = log.options();
    const std::string cache = root.string();
    options.cache_dir = cache.c_str();
    return Open(VariantUnderTest(), options);
  }

  // Makes a new directory on this card.
  kiln_postdata_options InitOptions(Dataset& dataset) {
    kiln_postdata_options options = dataset.Options();
    options.contexts = &device;
    return options;
  }

  Log log;
  UniqueContext handle = OpenOnCache();
  kiln_context* device = handle.get();
  const Context& context = ContextOf(handle.get());
  post::Planner planner{context.provider(), 0};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(post_economy, CountedCard)

BOOST_AUTO_TEST_CASE(a_call_of_half_a_wave_takes_one_and_a_longer_call_one_more) {
  for (const uint64_t count : {uint64_t{2}, wave / 4, wave / 2}) {
    BOOST_TEST(LanesComputedFor(count) <= wave);
  }
  for (uint64_t waves = 1; waves <= 8; ++waves) {
    BOOST_TEST(LanesComputedFor(waves * wave) == (waves + 1) * wave, waves << " waves");
  }
}

BOOST_AUTO_TEST_CASE(the_queue_is_never_empty_between_the_chunks_of_an_init) {
  for (const char* variant : {"lane", "cpu"}) {
    for (const uint32_t check : {KILN_POST_CHECK_SAMPLED, KILN_POST_CHECK_TWICE}) {
      Dataset dataset;
      context = Open(variant);
      kiln_context* device = context.get();
      Check(kiln_post_prepare(device, dataset.n, nullptr));
      kiln_postdata_options options = dataset.Options();
      options.contexts = &device;
      options.check = check;
      Calls writing;  // A last check of the files' ends follows.
      dataset.on_progress = [&](const kiln_postdata_progress& progress) {
        if (progress.phase == KILN_POSTDATA_WRITING) writing = CallsSeen();
      };
      Inject({});
      Check(kiln_postdata_init(&options));
      dataset.ExpectKnownData();
      BOOST_TEST(writing.batches >= 6U);  // Three chunks, each with a known wave.
      BOOST_TEST(writing.dry_starts == 1U);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_long_init_spends_under_2_percent_on_checks_and_never_runs_dry,
                        CardWithEmptyCache) {
  // With so large a wave, batches have few waves, as on a card at N=8192.
  post::Plan plan = planner.Default(*post::ShapeNamed("lane"), 2);
  plan.groups = 1024 / plan.group_labels();
  post::StoreTunedPlan(context, planner, {.best = plan, .is_finished = true});
  Dataset dataset;
  dataset.n = 2;
  dataset.units = 4;
  dataset.labels_per_unit = 600 * plan.wave();
  dataset.max_file_size = 10 * kMiB;
  Calls calls;
  dataset.on_progress = [&](const kiln_postdata_progress& progress) {
    if (progress.phase == KILN_POSTDATA_WRITING) calls = CallsSeen();
  };
  const kiln_postdata_options options = InitOptions(dataset);
  CountLaunchesOf("test_memory");
  Check(kiln_postdata_init(&options));

  // A memory test is three launches here, and moves as many bytes as two waves.
  const uint64_t memory_tests = calls.launches_of_kernel / 3;
  const uint64_t waves = (calls.labels / plan.wave()) + (2 * memory_tests);
  BOOST_TEST(memory_tests >= 2400U / 256);
  BOOST_TEST(100 * (waves - 2400) < 2 * waves);
  BOOST_TEST(calls.dry_starts == 2U);  // The device's first check, and the job's first batch.
}

BOOST_FIXTURE_TEST_CASE(a_long_init_tunes_after_its_first_chunk_and_a_short_one_never,
                        CardWithEmptyCache) {
  Dataset small;
  const kiln_postdata_options short_job = InitOptions(small);
  Check(kiln_postdata_init(&short_job));
  BOOST_TEST(!Contains(log.text(), kTuningNotice));

  Dataset large;
  large.n = 4096;
  large.labels_per_unit = 4'000'000;
  large.max_file_size = kGiB;
  const UniqueControl control = MakeControl();
  const uint64_t first_chunk = 4 * planner.Default(*post::ShapeNamed("lane"), 4096).wave();
  large.on_progress = [&](const kiln_postdata_progress& progress) {
    if (progress.labels_done > first_chunk) kiln_control_cancel(control.get());
  };
  const std::jthread watcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && !Contains(log.text(), kTuningNotice)) Nap(0.01);
    kiln_control_cancel(control.get());
  });
  kiln_postdata_options long_job = InitOptions(large);
  long_job.control = control.get();
  BOOST_TEST(kiln_postdata_init(&long_job) == KILN_ERROR_CANCELLED);
  BOOST_TEST(Contains(log.text(), kTuningNotice));
}

BOOST_FIXTURE_TEST_CASE(a_search_of_an_endless_range_is_not_taken_for_a_long_job,
                        CardWithEmptyCache) {
  auto request = Sized<kiln_post_request>();
  request.n = 4;
  request.search = KILN_POST_SEARCH_FIRST;
  request.difficulty[2] = 0x80;
  auto result = Sized<kiln_post_result>();
  Check(kiln_post_range(device, &request, 0, UINT64_MAX, &result));
  BOOST_TEST(result.position > 32768U);  // That is beyond its first stretch.
  BOOST_TEST(!Contains(log.text(), kTuningNotice));
}

BOOST_FIXTURE_TEST_CASE(a_card_far_below_its_tuned_rate_says_so, CardWithEmptyCache) {
  const post::Plan plan = planner.Default(*post::ShapeNamed("lane"), 4);
  post::StoreTunedPlan(context, planner,
                       {.best = plan, .labels_per_second = 1e12, .is_finished = true});
  constexpr uint64_t kCount = 500'000;
  BOOST_TEST((Hashes(handle.get(), 4, kCount) == HostHashes(4, kCount)));
  BOOST_TEST(Contains(log.text(), "and was tuned at 1000000000000"));
}

BOOST_FIXTURE_TEST_CASE(a_second_fault_sets_the_tuned_plan_aside_until_it_is_forgiven,
                        CardWithEmptyCache) {
  const post::Plan usual = planner.Default(*post::ShapeNamed("lane"), 4);
  post::Plan tuned = usual;
  tuned.groups = 1;
  post::StoreTunedPlan(context, planner, {.best = tuned, .is_finished = true});
  const auto wave = [&] {
    auto plan = Sized<kiln_post_plan>();
    Check(kiln_post_prepare(handle.get(), 4, &plan));
    return plan.labels_in_flight;
  };
  for (int fault = 0; fault < 2; ++fault) {
    BOOST_TEST(wave() == tuned.wave());
    Inject({.kind = Fault::Kind::kZeros, .batches = 1});
    Hashes(handle.get(), 4, 40);
  }
  BOOST_TEST(wave() == usual.wave());
  while (context.health().faults() != 0) Hashes(handle.get(), 4, 40);
  BOOST_TEST(wave() == tuned.wave());
}

BOOST_FIXTURE_TEST_CASE(a_search_that_is_cut_short_is_stored_as_such_and_goes_on_later,
                        CardWithEmptyCache) {
  Starter starter(context.crash_guard());
  const Control control;
  const post::TuningRun run{
      .context = context, .planner = planner, .starter = starter, .control = control, .seconds = 0};
  Inject({});
  const post::TunedPlan first = Tune(run, {.best = planner.Default(*post::ShapeNamed("lane"), 64)});
  BOOST_TEST(ContextsOpened(0) == 1U);  // All trials share one, with its scratch.
  StoreTunedPlan(context, planner, first);
  const post::TunedPlan loaded = LoadTunedPlan(context, planner, 64).value_or(post::TunedPlan{});
  BOOST_TEST((!loaded.is_finished && loaded.best == first.best && loaded.tried == first.tried));
  BOOST_TEST(Tune(run, loaded).tried.size() == first.tried.size() + 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(post_candidates, CardWithEmptyCache)

BOOST_AUTO_TEST_CASE(the_lean_loop_is_the_first_challenger) {
  Starter starter(context.crash_guard());
  const Control control;
  const post::TuningRun run{
      .context = context, .planner = planner, .starter = starter, .control = control, .seconds = 0};
  const post::Plan usual = planner.Default(*post::ShapeNamed(VariantUnderTest()), 16);
  post::Plan lean = usual;
  lean.gpu().is_lean = true;
  BOOST_TEST((Tune(run, {.best = usual}).tried == std::vector{usual, lean}));
  BOOST_TEST(!Contains(log.text(), "rejected"));
}

BOOST_AUTO_TEST_SUITE_END()
