// What bounds a scan's launches, and what checks its NFAs.
#include "cl/scan/shared.h"
#include "runtime/devices/lineup.hpp"
#include "scan/scanning.hpp"
#include "shims/opencl_faults.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_AUTO_TEST_SUITE(scan_faults)

BOOST_AUTO_TEST_CASE(rules_with_no_rare_window_take_several_launches_and_lose_nothing) {
  Strings patterns;
  for (int i = 0; i < 100; ++i) {
    patterns.push_back(fmt::format(R"([a-m][a-z]{{{}}}[n-z]+[a-z]*\d)", 5 + (i % 50)));
  }
  std::minstd_rand random(28);
  // A work-item gives up on a pair after its budget, and the GPU shape's is much smaller.
  const bool is_gpu = VariantUnderTest() == "gpu";
  const int length = is_gpu ? 600 : 20000;
  Strings regions(is_gpu ? 800 : 12);
  Strings expected;
  for (size_t region = 0; region < regions.size(); ++region) {
    for (int i = 0; i < length; ++i) regions[region] += static_cast<char>('a' + (random() % 26));
    // Every pattern matches this ending, and none can match without a digit.
    const bool matches = region % 2 == 1;
    if (matches) regions[region] += 'a' + std::string(60, 'n') + '7';
    expected.emplace_back(patterns.size(), matches ? '1' : '0');
  }
  const UniqueContext context = Open(VariantUnderTest());
  const Scanner scanner(context.get(), patterns);
  CountLaunchesOf("find");
  ExpectSame(scanner.Batch(regions), expected, patterns, regions);
  BOOST_TEST(CallsSeen().launches_of_kernel > 2U);
}

BOOST_AUTO_TEST_CASE(a_mark_outside_its_region_is_caught) {
  const UniqueContext context = Open(VariantUnderTest());
  const Scanner scanner(context.get(), {"needle"});
  const bool is_gpu = VariantUnderTest() == "gpu";
  BOOST_TEST(scanner.Find({"a needle"}).size() == 1U);
  // The GPU shape's turn is then that of `find`. The marks are its argument 21.
  SpoilAfter("find", 21, [](std::span<uint32_t> words, std::span<const uint64_t> /*arguments*/) {
    words[2] = 1000;
  });
  const uint64_t before = ContextOf(context.get()).health().faults_ever();
  if (is_gpu) {
    // The call is repeated the other way, which is sound.
    BOOST_TEST((scanner.Find({"a needle"}) == Spans{{0, 0, 2, 8}}));
    BOOST_TEST(ContextOf(context.get()).health().faults_ever() == before + 1);
  } else {
    BOOST_CHECK_EXCEPTION(
        std::ignore = scanner.Find({"a needle"}), Failure,
        [](const Failure& failure) { return Contains(failure.what(), "outside the text"); });
  }
  Inject({});
}

BOOST_AUTO_TEST_CASE(a_timing_settles_the_gpu_shapes_way) {
  Log log;
  const UniqueContext context = Open(VariantUnderTest(), log.options());
  const Scanner scanner(context.get(), {"needle"});
  BOOST_TEST(scanner.Batch({std::string(8 << 20, '-') + "needle"}).front() == "1");
  BOOST_TEST(static_cast<bool>(Contains(log.text(), "ms with two")) ==
             (VariantUnderTest() == "gpu"));
  CountLaunchesOf("find");
  for (int call = 0; call < 2; ++call) BOOST_TEST(scanner.Batch({"needle"}).front() == "1");
  BOOST_TEST(CallsSeen().launches_of_kernel != 1U);
}

BOOST_AUTO_TEST_CASE(an_nfa_kernel_that_never_matches_is_caught) {
  const UniqueContext context = Open(VariantUnderTest());
  const Scanner scanner(context.get(), {"begin.*end"});
  const Strings regions{"begin" + std::string(300'000, '.') + "end"};
  BOOST_TEST(scanner.Batch(regions).front() == "1");
  SpoilAfter("simulate", 4, [](std::span<uint32_t> words, std::span<const uint64_t> /*arguments*/) {
    const std::span jobs(reinterpret_cast<scan::Job*>(words.data()),
                         words.size_bytes() / sizeof(scan::Job));
    for (scan::Job& job : jobs) {
      if (job.status == scan::kMatched) job.status = scan::kEnded;
    }
  });
  BOOST_CHECK_EXCEPTION(std::ignore = scanner.Batch(regions), Failure, [](const Failure& failure) {
    return Contains(failure.what(), "known region");
  });
  Inject({});
}

BOOST_AUTO_TEST_SUITE_END()
