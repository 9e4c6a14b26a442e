// Work that is given up as hung, and then runs after all. Memory that it must not touch any more is
// unmapped by then, so a failure may show as a crash.
#include <numeric>

#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "kiln/trace.h"
#include "runtime/devices/lineup.hpp"
#include "runtime/work/buffer.hpp"
#include "runtime/workloads.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/setting.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct LateDevice {
  ~LateDevice() { BreakDown({}); }

  // After `after` commands of this kind have been spared.
  static void ExpectTimeout(Breakdown::Kind kind, const std::function<void()>& call,
                            uint64_t after = 0) {
    const Setting limit("KILN_DEVICE_TIMEOUT", "1");
    BreakDown({.kind = kind, .after = after});
    BOOST_CHECK_EXCEPTION(call(), Failure, [](const Failure& failure) {
      return Contains(failure.what(), "did not finish in");
    });
    BOOST_TEST(StrikesSoFar() != 0U);
  }

  UniqueContext context = Open(VariantUnderTest());
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(late_launches, LateDevice)

BOOST_AUTO_TEST_CASE(a_scan_needs_neither_its_haystack_nor_its_handles) {
  // The first has tables of many pages, and leaves its work to the second kernel.
  constexpr std::array<std::string_view, 2> kPatterns{R"(a[a-z]{12}b[a-z]*\d)", "(?s)a.*z"};
  for (const uint64_t launch : {0U, 1U}) {
    context = Open(VariantUnderTest());
    UniqueScanRules rules = CompileRules(kPatterns);
    UniqueScanSession session = MakeScanSession(context.get(), rules.get());
    std::optional<Pages> pages(std::in_place, kMiB);
    std::fill_n(pages->data(), kMiB, std::byte{'a'});
    const UniqueScanStream stream = MakeScanStream(session.get());
    const auto scan = [&] { Check(kiln_scan_stream_write(stream.get(), pages->data(), kMiB)); };
    scan();
    ExpectTimeout(Breakdown::Kind::kLate, scan, launch);
    pages.reset();
    session.reset();
    rules.reset();
    context.reset();
    BOOST_TEST(RunLateWork() != 0U);
  }
}

BOOST_AUTO_TEST_CASE(a_scan_of_a_buffer_keeps_its_tables_and_its_regions) {
  constexpr uint64_t kRegions = 9'000'000;  // Their bounds are so large that freeing unmaps them.
  UniqueScanRules rules = CompileRules(std::array<std::string_view, 1>{R"(\x00\x00.*\x01)"});
  UniqueScanSession session = MakeScanSession(context.get(), rules.get());
  UniqueBuffer haystack = MakeBuffer(context.get(), kMiB);
  const std::vector<uint64_t> starts(kRegions);
  std::vector<uint32_t> presence(kRegions);
  auto batch = Sized<kiln_scan_batch>();
  batch.haystack_buffer = haystack.get();
  batch.haystack_size = kMiB;
  batch.region_starts = starts.data();
  batch.region_count = kRegions;
  batch.presence = presence.data();
  batch.presence_words = kRegions;
  ExpectTimeout(Breakdown::Kind::kLate,
                [&] { Check(kiln_scan_run(session.get(), &batch, nullptr)); });
  haystack.reset();
  session.reset();
  rules.reset();
  context.reset();
  BOOST_TEST(RunLateWork() != 0U);
}

BOOST_AUTO_TEST_CASE(memory_that_was_lent_with_no_owner_is_left_alone) {
  std::vector<float> values(100'000, 1);
  UniqueBuffer buffer = WrapHost(context.get(), std::span(values));
  const kiln_optim_array array{buffer.get(), 0, values.size(), KILN_FLOAT32, 0};
  const auto scale = [&] {
    Check(kiln_optim_scale(context.get(), &array, 1, 2));
    Check(kiln_context_finish(context.get()));
  };
  scale();
  ExpectTimeout(Breakdown::Kind::kLate, scale);
  buffer.reset();
  BOOST_TEST(RunLateWork() != 0U);
  BOOST_TEST(std::ranges::count(values, 2.0F) == 100'000);
}

BOOST_AUTO_TEST_CASE(nor_does_a_norm_or_a_trace_touch_such_memory) {
  const auto norm = [&](kiln_buffer* buffer) {
    const kiln_optim_array array{buffer, 0, kMiB / 4, KILN_FLOAT32, 0};
    double result = 0;
    Check(kiln_optim_norm(context.get(), &array, 1, KILN_NORM_L2, &result));
  };
  const auto trace_of = [&](uint32_t chip) {
    return [&, chip](kiln_buffer* buffer) {
      auto request = Sized<kiln_trace_request>();
      request.chip = chip;
      request.trace = KILN_TRACE_MAIN;
      request.count = 1;
      request.records_buffer = buffer;
      request.output_buffer = buffer;
      request.output_offset = 1024;
      Check(kiln_trace_generate(context.get(), &request, nullptr));
      Check(kiln_context_finish(context.get()));
    };
  };
  for (const auto& work : std::vector<std::function<void(kiln_buffer*)>>{
           norm, trace_of(KILN_CHIP_BASE_ALU), trace_of(KILN_CHIP_POSEIDON2_WIDE),
           trace_of(KILN_CHIP_GLOBAL)}) {
    context = Open(VariantUnderTest());
    {
      const Pages pages(kMiB);
      const UniqueBuffer buffer = WrapHost(context.get(), std::span(pages.data(), kMiB));
      work(buffer.get());
      ExpectTimeout(Breakdown::Kind::kLate, [&] { work(buffer.get()); });
    }
    BOOST_TEST(RunLateWork() != 0U);
  }
}

// pocl 7.1 has compiled a kernel so. After a hang, the host would wait for it for ever.
BOOST_AUTO_TEST_CASE(a_kernel_that_enters_the_gate_twice_is_found_out) {
  constexpr std::string_view kSource = R"(
    __kernel void pass(__global uint* lent, uint entries, __global uint* gate, uint first, uint last) {
      atomic_add(gate, entries);
      atomic_inc(lent);
      atomic_dec(gate);
    })";
  const Pages page(4);  // So that the device's view of it has no offset.
  const std::span words(reinterpret_cast<uint32_t*>(page.data()), 1);
  const UniqueBuffer lent = WrapHost(context.get(), words);
  Queue& queue = ContextOf(context.get()).queue();
  const auto pass = [&](uint32_t entries) {
    queue.WithLock([&] {
      Program& program = queue.Load({"gate", {.shape = "cpu"}, kSource, ""});
      queue.Launch(program, "pass", {1, 1},
                   std::to_array<Argument>({lent->shared->on_device.get(), entries}));
      queue.Finish();
    });
  };
  BOOST_CHECK_EXCEPTION(pass(2), Failure, [](const Failure& failure) {
    return failure.status() == KILN_ERROR_DEVICE && Contains(failure.what(), "ran it twice");
  });
  pass(1);
  BOOST_TEST(words.front() == 2U);
}

BOOST_AUTO_TEST_CASE(labels_keep_all_that_they_use) {
  Hashes(context.get(), 4, 40);
  ExpectTimeout(Breakdown::Kind::kLate, [&] { Hashes(context.get(), 4, 40); });
  context.reset();
  BOOST_TEST(RunLateWork() != 0U);
}

BOOST_AUTO_TEST_SUITE_END()

// On a device with memory of its own.
BOOST_FIXTURE_TEST_SUITE(late_transfers, LateDevice)

BOOST_AUTO_TEST_CASE(a_read_that_has_failed_writes_nothing_later) {
  const UniqueBuffer buffer = MakeBuffer(context.get(), 9 * kMiB);
  Bytes mine(9 * kMiB, 7);
  ExpectTimeout(Breakdown::Kind::kLateTransfer, [&] { ReadBuffer(buffer.get(), std::span(mine)); });
  std::ranges::fill(mine, 1);
  BOOST_TEST(RunLateWork() != 0U);
  BOOST_TEST((mine == Bytes(9 * kMiB, 1)));
}

BOOST_AUTO_TEST_CASE(a_write_that_has_failed_reads_nothing_later) {
  const UniqueBuffer buffer = MakeBuffer(context.get(), kMiB);
  std::optional<Pages> mine(std::in_place, kMiB);
  ExpectTimeout(Breakdown::Kind::kLateTransfer,
                [&] { Check(kiln_buffer_write(buffer.get(), 0, mine->data(), kMiB)); });
  mine.reset();
  BOOST_TEST(RunLateWork() != 0U);
}

BOOST_AUTO_TEST_CASE(one_bad_block_of_a_long_read_is_read_again_or_reported) {
  std::vector<uint32_t> words(18 << 18);
  std::iota(words.begin(), words.end(), 1);
  const UniqueBuffer buffer = MakeBuffer(context.get(), 4 * words.size());
  WriteBuffer(buffer.get(), std::span(words));
  std::vector<uint32_t> back(words.size());
  BreakDown({.kind = Breakdown::Kind::kStale, .after = 3, .strikes = 1});
  ReadBuffer(buffer.get(), std::span(back));
  BOOST_TEST((StrikesSoFar() == 1U && back == words));
  BreakDown({.kind = Breakdown::Kind::kZeros, .after = 3, .strikes = 1});
  EXPECT_FAILURE(kiln_buffer_read(buffer.get(), 0, back.data(), 4 * back.size()), KILN_ERROR_DEVICE,
                 "two answers");
}

BOOST_AUTO_TEST_CASE(a_lost_upload_is_repeated_or_reported_in_every_family) {
  for (const Workload workload : {Training, Scanning, TracingGlobally, TracingToBuffer}) {
    for (const uint64_t after : {0U, 1U, 2U}) {
      const UniqueContext host = Open("host");
      context = Open(VariantUnderTest());
      const Round expected = workload(host.get());
      const Round actual = workload(context.get());
      BOOST_TEST(actual(0) == expected(0));
      BreakDown({.kind = Breakdown::Kind::kLostWrite, .after = after, .strikes = 1});
      try {
        for (uint32_t round = 1; round < 4; ++round) BOOST_TEST(actual(round) == expected(round));
      } catch (const Failure& failure) {
        BOOST_TEST(failure.status() == KILN_ERROR_DEVICE);
      }
      BOOST_TEST(StrikesSoFar() == 1U);
      BreakDown({});
    }
  }
}

BOOST_AUTO_TEST_CASE(so_is_one_that_would_have_changed_a_single_word) {
  // The largest goes ahead of the queue.
  for (const uint64_t rows : {10U, 1'000U, 200'000U}) {
    context = Open(VariantUnderTest());
    std::vector<kiln_felt> records(3 * rows, 1);
    const UniqueBuffer buffer = MakeBuffer(context.get(), 4 * records.size());
    auto request = Sized<kiln_trace_request>();
    request.chip = KILN_CHIP_BASE_ALU;
    request.trace = KILN_TRACE_MAIN;
    request.count = request.fixed_height = rows;
    request.has_fixed_height = 1;
    request.records = records.data();
    request.output_buffer = buffer.get();
    const auto write = [&] { WriteBuffer(buffer.get(), std::span(records)); };
    const auto trace = [&] {
      Check(kiln_trace_generate(context.get(), &request, nullptr));
      Check(kiln_context_finish(context.get()));
    };
    for (const auto& upload : std::vector<std::function<void()>>{write, trace}) {
      upload();
      upload();
      ++records[rows];
      BreakDown({.kind = Breakdown::Kind::kLostWrite, .strikes = 1});
      BOOST_CHECK_EXCEPTION(upload(), Failure, [](const Failure& failure) {
        return failure.status() == KILN_ERROR_DEVICE;
      });
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
