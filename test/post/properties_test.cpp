#include <random>

#include "post/checks/checked_engine.hpp"
#include "post/plan/shapes.hpp"
#include "post/reference.hpp"
#include "runtime/devices/lineup.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

// Bit by bit, unlike the library.
Bytes Pack(const std::vector<post::Hash>& hashes, uint32_t bits) {
  Bytes packed((hashes.size() * bits + 7) / 8);
  for (size_t bit = 0; bit < hashes.size() * bits; ++bit) {
    const size_t own = bit % bits;
    packed[bit / 8] |=
        static_cast<uint8_t>((hashes[bit / bits][own / 8] >> (own % 8) & 1) << (bit % 8));
  }
  return packed;
}

class RandomCalls {
 public:
  void CheckOne(kiln_context* context, uint32_t n) {
    const bool listed = Below(3) == 0;
    const std::vector<uint64_t> positions = Positions(1 + Below(Below(2) == 0 ? 9 : 700), listed);
    const auto bits = static_cast<uint32_t>(1 + Below(256));
    Bytes guarded;
    kiln_post_request request = LabelRequest(n, positions.size(), bits, guarded);
    guarded.resize(guarded.size() + (2 * kCanaryBytes), 0xee);
    request.labels = &guarded[kCanaryBytes];
    request.labels_size += kCanaryBytes;
    request.max_batch = static_cast<uint32_t>(Below(2) == 0 ? 0 : 1 + Below(200));
    request.check = Below(4) == 0 ? KILN_POST_CHECK_TWICE : KILN_POST_CHECK_SAMPLED;
    request.search = static_cast<uint32_t>(Below(3));
    request.difficulty[0] = static_cast<uint8_t>(Below(4));
    post::Key key;
    for (size_t i = 0; i < 32; ++i) {
      request.id[i] = key.id.at(i) = static_cast<uint8_t>(random_());
      request.salt[i] = key.salt.at(i) = static_cast<uint8_t>(random_());
    }

    auto result = Sized<kiln_post_result>();
    Check(listed
              ? kiln_post_list(context, &request, positions.data(), positions.size(), &result)
              : kiln_post_range(context, &request, positions.front(), positions.back(), &result));

    post::Reference reference(n);
    std::vector<post::Hash> hashes(positions.size());
    std::ranges::transform(positions, hashes.begin(),
                           [&](uint64_t p) { return reference(key, p); });
    const std::string canary(2 * kCanaryBytes, 'e');
    BOOST_TEST(Hex(guarded) == canary + Hex(Pack(hashes, bits)) + canary);
    BOOST_TEST(result.computed == positions.size());

    const auto qualifies = [&](const post::Hash& hash) { return hash[0] < request.difficulty[0]; };
    const auto best = request.search == KILN_POST_SEARCH_FIRST
                          ? std::ranges::find_if(hashes, qualifies)
                          : std::ranges::min_element(hashes);
    const bool found =
        request.search != KILN_POST_SEARCH_NONE && best != hashes.end() && qualifies(*best);
    BOOST_TEST((result.found == 1) == found);
    if (found) BOOST_TEST(result.position == positions[static_cast<size_t>(best - hashes.begin())]);
  }

 private:
  static constexpr size_t kCanaryBytes = 32;

  uint64_t Below(uint64_t limit) { return random_() % limit; }

  std::vector<uint64_t> Positions(uint64_t count, bool listed) {
    const std::array starts{uint64_t{0}, (uint64_t{1} << 32) - (count / 2), UINT64_MAX - count + 1,
                            random_() / 2};
    std::vector<uint64_t> positions(count);
    std::iota(positions.begin(), positions.end(), starts.at(Below(starts.size())));
    if (listed) std::ranges::generate(positions, [&] { return Below(4) == 0 ? 7 : random_(); });
    return positions;
  }

  std::mt19937_64 random_{2026};
};

// Runs a plan as it is, past the planner. Its first known wave throws if a lane is wrong.
void ExpectRightLabels(const Context& context, const post::Plan& plan) {
  post::Request request;
  request.n = plan.n;
  request.count = plan.wave() + 3;
  Bytes labels(32 * request.count);
  request.labels = labels;
  request.label_bits = 256;
  request.all_or_nothing = true;
  post::Outcome outcome;
  post::CheckedEngine(context, plan, Control()).Advance(request, Control(), outcome);
  BOOST_TEST((labels == HostHashes(plan.n, request.count)), plan.Describe());
}

void ExpectRightLabelsInEachLoop(const Context& context, post::Plan plan) {
  ExpectRightLabels(context, plan);
  if (!plan.is_for_gpu() || plan.shape->lanes_per_label != 1) return;
  plan.gpu().is_lean = true;
  ExpectRightLabels(context, plan);
}

post::Plan DefaultPlan(const Context& context, uint32_t n) {
  const Variant first = post::ProgramOrder(context.provider(), context.variant()).front();
  return post::Planner(context.provider(), 0).Default(post::ShapeOf(first), n, first.form);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(post_properties)

BOOST_AUTO_TEST_CASE(random_calls_agree_with_the_reference) {
  const UniqueContext context = Open(VariantUnderTest());
  RandomCalls calls;
  for (const uint32_t n : {2U, 8U, 32U}) {
    for (int call = 0; call < (IsFullRun() ? 100 : 20); ++call) calls.CheckOne(context.get(), n);
  }
}

BOOST_AUTO_TEST_CASE(a_memory_limit_is_honoured) {
  auto options = Sized<kiln_context_options>();
  options.memory_limit = 300 << 10;
  const UniqueContext context = Open(VariantUnderTest(), options);
  auto plan = Sized<kiln_post_plan>();
  Check(kiln_post_prepare(context.get(), 128, &plan));
  BOOST_TEST(plan.scratch_bytes <= options.memory_limit);
  BOOST_TEST(Hashes(context.get(), 128, 100) == HostHashes(128, 100));
}

BOOST_AUTO_TEST_SUITE_END()

// Small enough for Oclgrind.
BOOST_AUTO_TEST_SUITE(post_geometry)

BOOST_AUTO_TEST_CASE(prefetches_gaps_loops_and_launch_lengths_do_not_change_labels) {
  const UniqueContext context = Open(VariantUnderTest());
  post::Plan plan = DefaultPlan(ContextOf(context.get()), 8);
  plan.groups = 2;
  if (plan.shape->kind == post::ShapeKind::kCpu) {
    for (const uint32_t stages : {1U, 2U}) {
      plan.cpu().prefetch_stages = stages;
      ExpectRightLabels(ContextOf(context.get()), plan);
    }
    return;
  }
  for (const auto& [gap, steps] :
       {std::pair{1U, 8U}, {1U, 2U}, {2U, 2U}, {3U, 4U}, {4U, 4U}, {7U, 8U}}) {
    plan.gpu().gap = gap;
    plan.gpu().steps_per_launch = steps;
    ExpectRightLabelsInEachLoop(ContextOf(context.get()), plan);
  }
}

BOOST_AUTO_TEST_CASE(the_largest_group_that_the_device_allows) {
  const UniqueContext context = Open(VariantUnderTest());
  post::Plan plan = DefaultPlan(ContextOf(context.get()), 2);
  plan.groups = 1;
  if (plan.shape->kind == post::ShapeKind::kCpu) {
    plan.cpu().interleave = 5;
    plan.cpu().sets = 2;
  } else {
    plan.gpu().group_size = 256;
    while (!post::Planner(ContextOf(context.get()).provider(), 0).Fit(plan))
      plan.gpu().group_size /= 2;
  }
  ExpectRightLabelsInEachLoop(ContextOf(context.get()), plan);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(post_large_waves)

// A large card's batch has this many labels.
BOOST_AUTO_TEST_CASE(positions_and_results_may_span_several_blocks_of_staging_memory) {
  const UniqueContext context = Open(VariantUnderTest());
  post::Plan plan = DefaultPlan(ContextOf(context.get()), 2);
  plan.groups =
      static_cast<uint32_t>(Staging::kBlockBytes / sizeof(uint64_t)) / plan.group_labels();
  ExpectRightLabels(ContextOf(context.get()), plan);
}

BOOST_AUTO_TEST_SUITE_END()
