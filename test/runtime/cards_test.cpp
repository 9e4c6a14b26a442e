// pocl poses as cards that differ from it. Meson says how.
#include <numeric>

#include "core/sizes.hpp"
#include "runtime/workloads.hpp"
#include "shims/opencl_faults.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_AUTO_TEST_SUITE(discrete_card_families)

BOOST_AUTO_TEST_CASE(every_family_is_right) {
  for (const Workload workload : kWorkloads) ExpectHostsResult(workload, Open("gpu").get());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(discrete_card)

BOOST_AUTO_TEST_CASE(a_large_upload_goes_ahead_of_the_queue_through_reused_memory) {
  const UniqueContext context = Open("gpu");
  std::vector<uint32_t> words((37 << 18) + 3);
  const UniqueBuffer buffer = MakeBuffer(context.get(), 4 * (words.size() + 1));
  for (const uint32_t round : {1U, 2U, 3U}) {
    std::iota(words.begin(), words.end(), round);
    Inject({});
    WriteBuffer(buffer.get(), std::span(words), 4);
    BOOST_TEST(CallsSeen().copies == 3 * 10U);  // Each block from where it landed, and two echoes.
    // Eight blocks of 4 MiB, each with a place to land, and the ledger are all that it ever takes.
    BOOST_TEST(CallsSeen().allocated <= (64U << 20) + (16U << 10));
    std::vector<uint32_t> back(words.size());
    ReadBuffer(buffer.get(), std::span(back), 4);
    BOOST_TEST((back == words));
  }
}

BOOST_AUTO_TEST_CASE(matches_are_found_across_the_pieces_in_which_a_haystack_is_sent) {
  const UniqueContext context = Open("gpu");
  const UniqueScanRules rules = CompileRules(std::array<std::string_view, 1>{"begin-+end"});
  const UniqueScanSession session = MakeScanSession(context.get(), rules.get());
  // The second text would find the first one's matches in any part that had not arrived.
  for (const char* last : {"end", "not"}) {
    std::string text(21 * kMiB, ' ');
    std::vector<uint64_t> starts;
    for (size_t edge = 4 * kMiB; edge < text.size(); edge += 4 * kMiB) {
      starts.push_back(starts.empty() ? 0 : edge - kMiB);
      text.replace(edge - 6, 2008, fmt::format("begin{:-<2000}{}", "", last));
    }
    const std::vector<uint32_t> expected(starts.size(), last[0] == 'e' ? 1 : 0);
    Inject({});
    BOOST_TEST(ScanRegions(session.get(), rules.get(), text, starts) == expected);
    // The first launch needs 12 MiB.
    BOOST_TEST(CallsSeen().bytes_beside_kernels == text.size() - (12 * kMiB));
  }
}

BOOST_AUTO_TEST_CASE(host_memory_cannot_be_wrapped) {
  float value = 0;
  kiln_buffer* buffer = nullptr;
  const auto release = [](void* /*user_data*/) { BOOST_ERROR("nothing was borrowed"); };
  EXPECT_FAILURE(kiln_buffer_wrap_host(Open("gpu").get(), &value, 4, 0, release, nullptr, &buffer),
                 kInvalid, "cannot work on host memory in place");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(small_groups)

BOOST_AUTO_TEST_CASE(kernels_that_allow_less_than_their_device_are_built_again) {
  for (const Workload workload : kWorkloads) ExpectHostsResult(workload, Open("gpu").get());
}

BOOST_AUTO_TEST_SUITE_END()
