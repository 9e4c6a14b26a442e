#include "post/plan/plan.hpp"
#include "core/os/system.hpp"

#include "core/sizes.hpp"
#include "shims/opencl_faults.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::impl::post;
using namespace kiln::test;

namespace {

Provider Gpu(const char* vendor, uint32_t units, uint64_t memory, uint64_t max_allocation) {
  static char device;
  Provider gpu;
  gpu.opencl_device = &device;
  gpu.type = KILN_TYPE_GPU;
  gpu.vendor = vendor;
  gpu.compute_units = units;
  gpu.memory = memory;
  gpu.max_allocation = max_allocation;
  gpu.local_memory = 32 << 10;
  gpu.max_group_size = 256;
  gpu.shares_host_memory = false;
  return gpu;
}

Plan DefaultPlan(const Provider& provider, uint32_t n, uint64_t limit = 0) {
  return Planner(provider, limit).Default(*CandidateShapes(provider, "").front(), n);
}

uint64_t LargestBuffer(const Provider& provider, const Plan& plan) {
  return Planner(provider, 0).GroupsPerBuffer(plan) * plan.group_bytes();
}

kiln_post_plan Prepared(kiln_context* context, uint64_t n) {
  auto plan = Sized<kiln_post_plan>();
  Check(kiln_post_prepare(context, n, &plan));
  return plan;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(post_plans)

BOOST_AUTO_TEST_CASE(a_card_is_filled_despite_a_quarter_size_allocation_limit) {
  const Provider card = Gpu("NVIDIA Corporation", 68, 10 * kGiB, 10 * kGiB / 4);
  const Plan plan = DefaultPlan(card, 8192);
  BOOST_TEST(plan.gap() == 3U);
  BOOST_TEST(plan.scratch_bytes() > 8 * kGiB);
  BOOST_TEST(plan.groups % 68 == 0U);
  BOOST_TEST(LargestBuffer(card, plan) <= card.max_allocation);
  BOOST_TEST(DefaultPlan(card, 512).gap() == 1U);
}

BOOST_AUTO_TEST_CASE(only_free_memory_is_planned_for_and_small_changes_keep_the_budget) {
  const Provider card = Gpu("NVIDIA", 46, 8 * kGiB, 2 * kGiB);
  const auto budget = [&](uint64_t free) {
    return Planner(card, 0, {.free_memory = free}).budget();
  };
  BOOST_TEST(budget(8 * kGiB) == Planner(card, 0).budget());
  BOOST_TEST(budget(6200 * kMiB) == 5632 * kMiB);
  BOOST_TEST(budget(6400 * kMiB) == 5632 * kMiB);
  BOOST_TEST(budget(100 * kMiB) == 75 * kMiB);
}

BOOST_AUTO_TEST_CASE(label_kernels_take_only_the_buffers_that_the_plan_uses) {
  const Provider apple = Gpu("Apple", 32, 48 * kGiB, 9 * kGiB);
  BOOST_TEST(Contains(SpecOf(apple, DefaultPlan(apple, 512)).options, "EIGHTS=0 -DBUFFER_ONES=1 "));
  BOOST_TEST(
      Contains(SpecOf(apple, DefaultPlan(apple, 8192)).options, "EIGHTS=1 -DBUFFER_ONES=1 "));
}

BOOST_AUTO_TEST_CASE(no_buffer_reaches_4_gib_or_on_apple_2) {
  const Provider large = Gpu("Advanced Micro Devices, Inc.", 304, 192 * kGiB, 192 * kGiB);
  const Provider apple = Gpu("Apple", 32, 48 * kGiB, 9 * kGiB);
  for (uint32_t n = 2; n <= KILN_POST_MAX_N; n *= 2) {
    BOOST_TEST(LargestBuffer(large, DefaultPlan(large, n)) < 4 * kGiB);
    BOOST_TEST(LargestBuffer(apple, DefaultPlan(apple, n)) < 2 * kGiB);
  }
}

BOOST_AUTO_TEST_CASE(a_display_gets_headroom) {
  Provider card = Gpu("NVIDIA", 1, 4 * kGiB, kGiB);
  BOOST_TEST(DefaultPlan(card, 262144).scratch_bytes() > 3 * kGiB);
  card.may_drive_display = true;
  BOOST_TEST(DefaultPlan(card, 262144).scratch_bytes() <= 3 * kGiB);
}

BOOST_AUTO_TEST_CASE(launches_are_long_from_the_start_unless_a_watchdog_may_time_them) {
  Provider card = Gpu("NVIDIA", 132, 80 * kGiB, 20 * kGiB);
  BOOST_TEST(DefaultPlan(card, 8192).gpu().steps_per_launch == 8192U);
  BOOST_TEST(DefaultPlan(card, 8192, 8 * kGiB).gpu().steps_per_launch == 2048U);  // At gap 3.
  card.may_drive_display = true;
  BOOST_TEST(DefaultPlan(card, 8192).gpu().steps_per_launch == 512U);
}

BOOST_AUTO_TEST_CASE(no_more_groups_are_planned_than_local_memory_holds) {
  const Provider card = Gpu("Advanced Micro Devices, Inc.", 60, 16 * kGiB, 4 * kGiB);
  BOOST_TEST(DefaultPlan(card, 512).groups == 60U * 6);
}

BOOST_AUTO_TEST_CASE(a_vendors_name_changes_no_build_option) {
  const auto options = [](const char* vendor, const char* extensions, Form form) {
    Provider card = Gpu(vendor, 8, 8 * kGiB, 2 * kGiB);
    card.opencl_major = 3;
    card.extensions = extensions;
    const Plan plan{
        .shape = ShapeNamed("quad"), .form = form, .settings = GpuPlan{.group_size = 128}};
    return SpecOf(card, plan).options;
  };
  for (const char* vendor : {"NVIDIA", "AMD", "Intel", "Apple"}) {
    BOOST_TEST(options(vendor, "", Form::kHinted) == options("", "", Form::kHinted));
  }
  BOOST_TEST(options("", "", Form::kHinted).starts_with("-cl-std=CL1.2"));
  BOOST_TEST(options("", "cl_khr_subgroup_shuffle", Form::kHinted).starts_with("-cl-std=CL3.0"));
  BOOST_TEST(options("", "cl_khr_subgroup_shuffle", Form::kPlain).starts_with("-cl-std=CL1.2"));
}

BOOST_AUTO_TEST_CASE(a_card_is_known_by_its_uuid_or_its_address) {
  const auto card = [](const std::string& uuid, const std::string& address) {
    Provider gpu = Gpu("AMD", 8, 8 * kGiB, 2 * kGiB);
    gpu.uuid = uuid;
    gpu.pci_address = address;
    return gpu;
  };
  BOOST_TEST(IsSameDevice(card("ab", ""), card("ab", "")));
  BOOST_TEST(IsSameDevice(card("ab", "0000:03:00.0"), card("cd", "0000:03:00.0")));
  BOOST_TEST(!IsSameDevice(card("00", "0000:03:00.0"), card("00", "0000:04:00.0")));
  BOOST_TEST(!IsSameDevice(card("", ""), card("", "")));
}

BOOST_AUTO_TEST_CASE(words_give_way_to_rows_where_memory_is_short) {
  Provider cpu = Gpu("", 2, 16 * kGiB, 4 * kGiB);
  cpu.type = KILN_TYPE_CPU;
  cpu.vector_latency = 2;
  const auto shape = [&](uint32_t n, uint64_t limit) -> std::string {
    return Planner(cpu, limit).Default(*CandidateShapes(cpu, "words16").front(), n).shape->name;
  };
  BOOST_TEST(shape(8192, 192 * kMiB) == "words16");
  BOOST_TEST(shape(8192, 191 * kMiB) == "rows16");
  BOOST_TEST(shape(32768, 0) == "rows16");
  const Shape& narrow = *ShapeNamed("words8");
  BOOST_TEST(Planner(cpu, 64 * kMiB).Default(narrow, 8192).shape == &narrow);
  BOOST_TEST(Planner(cpu, 63 * kMiB).Default(narrow, 8192).shape == ShapeNamed("rows8"));
  BOOST_TEST(Planner(cpu, 2 * kMiB).Default(narrow, 8192).shape == ShapeNamed("rows4"));
}

BOOST_AUTO_TEST_CASE(blocks_are_interleaved_only_as_far_as_latency_needs) {
  Provider cpu = Gpu("", 2, 16 * kGiB, 4 * kGiB);
  cpu.type = KILN_TYPE_CPU;
  const auto blocks = [&](const char* shape, uint32_t latency) {
    cpu.vector_latency = latency;
    return Planner(cpu, 0).Default(*CandidateShapes(cpu, shape).front(), 8192).cpu().interleave;
  };
  BOOST_TEST(blocks("words16", 1) == 1U);
  BOOST_TEST(blocks("words16", 2) == 2U);
  BOOST_TEST(blocks("rows16", 1) == 2U);
  BOOST_TEST(blocks("rows16", 2) == 4U);
  for (const uint32_t latency : {1U, 2U}) {
    cpu.vector_latency = latency;
    BOOST_TEST(DefaultPlan(cpu, 8192).shape->is_in_words() ==
               (latency == 2 && ProcessorVectorWidth() == 16));
  }
}

BOOST_AUTO_TEST_CASE(a_plan_of_either_kind_survives_the_cache_and_other_lines_are_refused) {
  const Plan for_cpu{ShapeNamed("rows8"), Form::kPlain, 512, 2, CpuPlan{3, 4, 2}};
  const Plan for_gpu{ShapeNamed("cuda-quad"), Form::kHinted, 8192, 132, GpuPlan{128, 3, 512}};
  const Plan lean{ShapeNamed("lane"), Form::kHinted, 8192, 132, GpuPlan{32, 1, 8192, true}};
  for (const Plan& plan : {for_cpu, for_gpu, lean}) {
    BOOST_TEST((Plan::Parse(std::string(Trim(plan.Text()))) == plan));
  }
  for (const char* line :
       {"", "lane 8192 4 64 1 512", "lane 8192 4 1 1 64 1 512 1", "x 2 1 1 1 1"}) {
    BOOST_TEST(!Plan::Parse(line), line);
  }
}

BOOST_AUTO_TEST_CASE(a_weak_device_gets_a_plan_at_every_n) {
  Provider weak = Gpu("Unknown", 2, 512 * kMiB, 32 * kMiB);
  weak.max_group_size = 8;
  for (uint32_t n = 2; n <= KILN_POST_MAX_N; n *= 2) {
    const Plan plan = DefaultPlan(weak, n);
    BOOST_TEST(plan.group_size() <= 8U);
    BOOST_TEST(LargestBuffer(weak, plan) <= weak.max_allocation);
  }
}

BOOST_AUTO_TEST_SUITE_END()

// Meson runs this with pocl's allocation limit at a quarter of its 1 GiB.
BOOST_AUTO_TEST_SUITE(post_many_buffers)

BOOST_AUTO_TEST_CASE(scratch_spreads_over_buffers) {
  const UniqueContext context = Open("gpu");
  BOOST_TEST(Prepared(context.get(), 32768).scratch_buffers > 1U);
  BOOST_TEST(Hashes(context.get(), 32768, 3) == HostHashes(32768, 3));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(post_largest_n)

BOOST_AUTO_TEST_CASE(agrees_with_the_host) {
  const UniqueContext context = Open(VariantUnderTest());
  BOOST_TEST(Hashes(context.get(), KILN_POST_MAX_N, 2) == HostHashes(KILN_POST_MAX_N, 2));
}

BOOST_AUTO_TEST_SUITE_END()

// Needs 8 GiB of memory; only in the full run.
BOOST_AUTO_TEST_SUITE(post_beyond_4_gib)

BOOST_AUTO_TEST_CASE(every_lane_of_a_large_scratch_is_right) {
  const UniqueContext context = Open(VariantUnderTest());
  const uint64_t n = VariantUnderTest() == "gpu" ? 524288 : 262144;
  const kiln_post_plan plan = Prepared(context.get(), n);
  BOOST_TEST(plan.scratch_bytes > 4 * kGiB);
  BOOST_TEST(Hashes(context.get(), n, 2) == HostHashes(n, 2));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(post_tuning, TemporaryDirectory)

BOOST_AUTO_TEST_CASE(the_tuned_plan_is_cached_for_its_n_and_limit) {
  Log log;
  kiln_context_options options = log.options();
  const std::string cache = root.string();
  options.cache_dir = cache.c_str();
  const auto open = [&] { return Open(VariantUnderTest(), options); };
  const kiln_post_plan untuned = Prepared(open().get(), 1024);
  auto tuned = Sized<kiln_post_plan>();
  Check(kiln_post_tune(open().get(), 1024, nullptr, &tuned));
  BOOST_TEST(Contains(log.text(), "trial: "));
  BOOST_TEST(log.text().find("rejected") == std::string::npos, log.text());
  BOOST_TEST(log.text().find("cached plan") == std::string::npos);

  BOOST_TEST(Prepared(open().get(), 512).scratch_bytes == untuned.scratch_bytes / 2);
  options.memory_limit = 100 * kGiB;
  BOOST_TEST(Prepared(open().get(), 1024).scratch_bytes == untuned.scratch_bytes);
  BOOST_TEST(log.text().find("cached plan") == std::string::npos);

  options.memory_limit = 0;
  const UniqueContext later = open();
  const kiln_post_plan loaded = Prepared(later.get(), 1024);
  BOOST_TEST(Contains(log.text(), "cached plan"));
  BOOST_TEST(loaded.shape == tuned.shape);
  BOOST_TEST(loaded.labels_in_flight == tuned.labels_in_flight);
  BOOST_TEST(loaded.steps_per_launch == tuned.steps_per_launch);
  BOOST_TEST(Hashes(later.get(), 1024, 100) == HostHashes(1024, 100));
}

BOOST_AUTO_TEST_CASE(a_faulty_device_is_not_tuned) {
  auto options = Sized<kiln_context_options>();
  const std::string cache = root.string();
  options.cache_dir = cache.c_str();
  Inject({.kind = Fault::Kind::kWrongBatch});
  EXPECT_FAILURE(kiln_post_tune(Open(VariantUnderTest(), options).get(), 16, nullptr, nullptr),
                 KILN_ERROR_DEVICE, "fails a known answer");
  Inject({});
  BOOST_TEST(Snapshot(root).find("post-plan") == std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(post_first_tuning, TemporaryDirectory)

BOOST_AUTO_TEST_CASE(a_processor_tunes_itself_early_in_its_first_long_job) {
  Log log;
  kiln_context_options options = log.options();
  const std::string cache = root.string();
  options.cache_dir = cache.c_str();
  const UniqueContext context = Open("", options);
  const auto expected = Hashes(context.get(), 1024, 10'000);
  BOOST_TEST(!Contains(log.text(), "trial: "));
  // Meson's limit ends this if no tuning comes.
  while (!Contains(log.text(), "tuned to")) {
    BOOST_TEST_REQUIRE((Hashes(context.get(), 1024, 10'000) == expected));
  }
  BOOST_TEST(Hashes(Open("", options).get(), 1024, 100) == HostHashes(1024, 100));
  BOOST_TEST(Contains(log.text(), "cached plan"));
}

BOOST_AUTO_TEST_SUITE_END()
