// The default context's choice, on a machine with a card (the stand-in), pocl and the host.
#include "scan/router.hpp"

#include "core/sizes.hpp"
#include "kiln/scan.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct ThreeProviders {
  static constexpr uint32_t kCard = 0, kDriver = 1, kHost = 2;

  // Only the choice is made, since the stand-in would take minutes over a large text.
  uint32_t ChoiceFor(uint64_t bytes, double host_rate = 2e9) {
    const impl::scan::Router::Job job{.bytes = bytes, .host_seconds_of_byte = 1 / host_rate};
    return router.Choose(lineup, job, impl::Control()).provider().id;
  }

  // Returns the provider that scanned so many bytes.
  static uint32_t ScannerOf(const kiln::Context& on, uint64_t bytes) {
    std::vector<std::string> patterns;
    while (patterns.size() < 200) patterns.push_back(fmt::format("key{}$", patterns.size()));
    const kiln::scan::Session session(on, kiln::scan::Rules(patterns));
    const auto found = session.Scan({std::string(bytes, '.') + "key7"});
    BOOST_TEST((found.size() == 1 && found.front().pattern == 7));
    return session.provider();
  }

  std::string log;
  kiln::Context context{"",
                        {.log = [this](int32_t /*level*/, std::string_view line) { log += line; }}};
  Lineup& lineup = LineupOf(context.get());
  impl::scan::Router router{lineup.first()};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scan_router, ThreeProviders)

BOOST_AUTO_TEST_CASE(a_little_text_starts_no_device) {
  BOOST_TEST(context.provider() == kCard);
  BOOST_TEST(ScannerOf(context, 100) == kHost);
  BOOST_TEST(ScannerOf(context, 8 * kMiB) == kHost);
  BOOST_TEST(!lineup.all()[kDriver]->queue().is_connected());
  BOOST_TEST(!lineup.first().queue().is_connected());
}

BOOST_AUTO_TEST_CASE(the_card_is_started_once_it_would_have_saved_its_start) {
  // The card would save 7.5 ms of each batch, and takes 210 to start.
  for (int batch = 0; batch < 27; ++batch) BOOST_TEST(ChoiceFor(16 * kMiB) == kHost);
  BOOST_TEST(!lineup.first().queue().is_connected());
  ChoiceFor(16 * kMiB);
  BOOST_TEST(Contains(log, "its link carries"));
}

BOOST_AUTO_TEST_CASE(a_card_on_a_slow_link_wins_only_where_the_host_is_slower_still) {
  const Setting link("STANDIN_LINK_MB_S", "200");
  BOOST_TEST(ChoiceFor(kGiB) == kHost);
  BOOST_TEST(Contains(log, "its link carries"));
  BOOST_TEST(ChoiceFor(kGiB, 1e6) == kCard);
}

BOOST_AUTO_TEST_CASE(the_host_stands_in_for_a_processors_driver_unless_that_is_named) {
  const auto make = [](uint32_t id) {
    return std::make_shared<impl::Context>(FindProvider(id), kiln_context_options{});
  };
  Lineup without_card({make(kDriver), make(kHost)}, 1, true);
  BOOST_TEST(impl::scan::Router::HasChoice(without_card));
  BOOST_TEST(router.Choose(without_card, {.bytes = kGiB}, impl::Control()).provider().id == kHost);
  BOOST_TEST(ScannerOf(kiln::Context("cpu"), 100) == kDriver);
}

BOOST_AUTO_TEST_CASE(a_card_that_the_client_has_started_costs_no_start) {
  const Pinned<char> pinned(context, 1);
  ChoiceFor(kMiB);
  BOOST_TEST(Contains(log, "its link carries"));
}

BOOST_AUTO_TEST_CASE(a_scan_follows_the_work_before_it_on_the_card) {
  const kiln::scan::Session session(context, kiln::scan::Rules({"a"}));
  const auto scanner = [&] {
    std::ignore = session.Scan({"a"});
    return session.provider();
  };
  const kiln::Buffer<float> buffer(context, 1);
  const kiln_optim_array array{buffer.get(), 0, 1, KILN_FLOAT32, 0};
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  BOOST_TEST(scanner() == kCard);
  BOOST_TEST(scanner() == kHost);
  std::ignore = context.cuda_stream();
  BOOST_TEST(scanner() == kCard);
}

BOOST_AUTO_TEST_CASE(a_named_provider_or_variant_is_obeyed) {
  for (const char* name : {"gpu", "all", "0", "0,2"}) {
    BOOST_TEST(ScannerOf(kiln::Context(name), 100) == kCard, name);
  }
  BOOST_TEST(ScannerOf(kiln::Context("", {.variant = "cuda-only"}), 100) == kCard);
}

BOOST_AUTO_TEST_CASE(a_stream_keeps_its_match_when_it_moves) {
  const kiln::scan::Session session(context, kiln::scan::Rules({"a.*z", "b", "c", "d"}));
  kiln::scan::Stream stream(session);
  stream.Write("a");
  BOOST_TEST(session.provider() == kHost);
  std::ignore = context.cuda_stream();
  stream.Write("...z");
  BOOST_TEST(session.provider() == kCard);
  BOOST_TEST(stream.Finish().size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
