#include "core/abi.hpp"
#include "families.hpp"
#include "runtime/devices/lineup.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

// On pocl, only the hinted forms are built with this.
constexpr const char* kHintedOption = "-DNATIVE_VECTORS";
constexpr std::array kCompilerFaults{Fault::Kind::kRefused, Fault::Kind::kMiscompiled};

struct BrokenCompiler {
  ~BrokenCompiler() { Inject({}); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(fallback, BrokenCompiler)

BOOST_AUTO_TEST_CASE(every_family_falls_back_to_its_plain_form) {
  for (const Fault::Kind kind : kCompilerFaults) {
    Log log;
    Inject({.kind = kind, .option = kHintedOption});
    BOOST_TEST(kiln_self_test(Open("", log.options()).get()) == KILN_OK, kiln_last_error());
    BOOST_TEST(Contains(log.text(), "-plain at N=8192"));
    BOOST_TEST(Contains(log.text(), "the scan program cpu"));
    BOOST_TEST(log.text().find("-DGROUP_LABELS") == std::string::npos);
    BOOST_TEST(log.text().find("-DPLAIN -DGROUP=256") == std::string::npos);
  }
}

BOOST_AUTO_TEST_CASE(labels_go_on_to_the_next_shape) {
  for (const Fault::Kind kind : kCompilerFaults) {
    Inject({.kind = kind, .option = "-DVECTOR_WIDTH"});
    const UniqueContext context = Open("");
    BOOST_TEST(Hashes(context.get(), 4, 100) == HostHashes(4, 100));
    auto plan = Sized<kiln_post_plan>();
    Check(kiln_post_prepare(context.get(), 4, &plan));
    BOOST_TEST(plan.shape == "lane");
  }
}

BOOST_AUTO_TEST_CASE(the_other_families_go_on_to_their_other_shape_unless_one_is_forced) {
  for (const Fault::Kind kind : kCompilerFaults) {
    Inject({.kind = kind, .option = "-DGROUP=1"});
    BOOST_TEST(kiln_self_test(Open("").get()) == KILN_OK, kiln_last_error());
    BOOST_TEST(kiln_self_test(Open("cpu").get()) ==
               (kind == Fault::Kind::kRefused ? KILN_ERROR_BUILD : KILN_ERROR_DEVICE));
  }
}

BOOST_AUTO_TEST_CASE(the_device_is_blamed_when_no_program_is_right) {
  Inject({.kind = Fault::Kind::kMiscompiled});
  const UniqueContext context = Open("");
  EXPECT_FAILURE(kiln_post_prepare(context.get(), 4, nullptr), KILN_ERROR_DEVICE, "no longer used");
  for (const Family* family : kFamilies) {
    BOOST_CHECK_EXCEPTION(TestThoroughly(ContextOf(Open("").get()), *family), Failure,
                          [](const Failure& f) { return f.status() == KILN_ERROR_DEVICE; });
  }
}

BOOST_AUTO_TEST_CASE(a_passing_fault_costs_no_fast_path_but_fails_the_self_test) {
  for (const Family* family : kFamilies) {
    Log log;
    const UniqueContext context = Open("", log.options());
    BreakDown({.kind = Breakdown::Kind::kSkipped, .strikes = 1});
    EXPECT_FAILURE(Guard([&] { TestThoroughly(ContextOf(context.get()), *family); }),
                   KILN_ERROR_DEVICE, "now and then");
    BOOST_TEST(log.text().find("-DPLAIN") == std::string::npos);
  }
  BreakDown({});
}

BOOST_AUTO_TEST_CASE(a_fallback_leaves_the_last_error_alone) {
  Inject({.kind = Fault::Kind::kRefused, .option = kHintedOption});
  const UniqueContext context = Open("");
  BOOST_TEST(kiln_context_finish(nullptr) == kInvalid);
  Check(kiln_self_test(context.get()));
  BOOST_TEST(Contains(kiln_last_error(), "context is null"));
}

BOOST_FIXTURE_TEST_CASE(a_plan_that_was_tuned_on_a_fallback_is_not_kept, TemporaryDirectory) {
  auto options = Sized<kiln_context_options>();
  const std::string cache = root.string();
  options.cache_dir = cache.c_str();
  Inject({.kind = Fault::Kind::kRefused, .option = kHintedOption});
  BOOST_TEST(kiln_post_tune(Open("rows4", options).get(), 16, nullptr, nullptr) == KILN_OK);
  Inject({});
  BOOST_TEST(Snapshot(root).find("post-plan") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(only_known_variants_have_a_plain_form) {
  for (const char* known : {"plain", "cpu-plain", "quad-plain"}) {
    BOOST_TEST(ContextOf(Open(known).get()).variant().Text() == known);
  }
  BOOST_CHECK_THROW(Open("rows9-plain"), Failure);
  BOOST_CHECK_THROW(Open("plain-plain"), Failure);
}

BOOST_AUTO_TEST_SUITE_END()
