#include <CL/cl.h>

#include <thread>

#include "scan/scanning.hpp"
#include "shims/opencl_faults.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

// A line for each refusal: pattern, column and reason.
std::string Refusals(const Strings& patterns, uint64_t flags = 0) {
  std::string lines;
  const auto collect = [](void* to, uint64_t pattern, uint64_t column, const char* reason) {
    *static_cast<std::string*>(to) += fmt::format("{}:{} {}\n", pattern, column, reason);
  };
  try {
    CompileRules(std::vector<std::string_view>(patterns.begin(), patterns.end()), collect, &lines,
                 flags);
  } catch (const Failure& failure) {
    BOOST_TEST(failure.status() == kInvalid);
    if (lines.empty()) return failure.what();
  }
  return lines;
}

std::string Times(size_t count, const std::string& text) {
  std::string all;
  for (size_t i = 0; i < count; ++i) all += text;
  return all;
}

struct Session {
  // Whether the pattern occurs in each text.
  [[nodiscard]] std::string Occurs(const std::string& pattern, const Strings& texts) const {
    std::string answers;
    for (const std::string& answer : Scanner(context.get(), {pattern}).Batch(texts))
      answers += answer;
    return answers;
  }

  kiln_status Run() { return kiln_scan_run(scanner.session.get(), &batch, nullptr); }

  UniqueContext context = Open(VariantUnderTest());
  Scanner scanner{context.get(), {"ab", "c$"}};
  std::vector<uint64_t> starts{0, 2};
  std::vector<uint32_t> presence{9, 9};
  kiln_scan_batch batch{sizeof batch,    "ababc", nullptr, 0,      5, starts.data(), 2,
                        presence.data(), 2,       nullptr, nullptr};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(scan_refusals)

BOOST_AUTO_TEST_CASE(every_refused_rule_has_its_column_and_reason) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"ab(?=c)", "3 look-around"},
      {"(?<!a)b", "1 look-around"},
      {R"((a)\1)", "4 back-references"},
      {"(?P<n>a)(?P=n)", "9 back-references"},
      {R"(x\p{Latn})", "2 there is no Unicode class 'Latn'"},
      {R"([^\x80\p{Greek}])", "1 a negated class cannot"},
      {"[^é]", "3 a non-ASCII character"},
      {"[à-é]", "2 a non-ASCII"},
      {"[a-é]", "4 a non-ASCII"},
      {"a\xff", "2 this is not UTF-8"},
      {R"(\x{100})", "1 \\x needs one byte"},
      {"a++", "3 a repeat of a repeat"},
      {"(?>a)", "1 this kind of group"},
      {"a(b", "2 this ( has no )"},
      {"a)", "2 this ) has no ("},
      {"a[b", "2 this [ has no ]"},
      {"a{3,2}", "2 the repeat's minimum"},
      {R"(a\Z)", "2 \\Z"},
      {"*", "1 there is nothing"}};
  Strings patterns;
  for (const auto& entry : cases) patterns.insert(patterns.end(), {"fine", entry.first});
  const std::string lines = "\n" + Refusals(patterns);
  for (size_t i = 0; i < cases.size(); ++i)
    BOOST_TEST(Contains(lines, fmt::format("\n{}:{}", (2 * i) + 1, cases[i].second)));
  BOOST_TEST(std::ranges::count(lines, '\n') == std::ssize(cases) + 1);
  BOOST_TEST(Contains(kiln_last_error(), "pattern 37, column 1: there is nothing"));
}

BOOST_AUTO_TEST_CASE(utf8_mode_has_no_single_bytes) {
  BOOST_TEST(Contains(Refusals({R"(a\C)"}, KILN_SCAN_UTF8), "0:2 \\C is not an escape"));
  BOOST_TEST(Contains(Refusals({"(?-u)a"}, KILN_SCAN_UTF8), "0:3 UTF-8 mode cannot"));
  BOOST_TEST(Contains(Refusals({R"(\x{110000})"}, KILN_SCAN_UTF8), "0:1 \\x needs a character"));
  BOOST_TEST(Contains(Refusals({"a"}, 8), "patterns.flags is 0x8"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(scan_limits)

BOOST_AUTO_TEST_CASE(limits_are_stated_and_reached) {
  BOOST_TEST(Refusals({Times(200, "(") + "a" + Times(200, ")"), "a{32768}b{32768}", "(a?){4096}b"})
                 .empty());
  BOOST_TEST(
      Contains(Refusals({Times(60'000, "(")}), "0:201 groups nest deeper than the limit of 200"));
  BOOST_TEST(Contains(Refusals({Times(65'537, "a")}), "the limit is 65536"));
  BOOST_TEST(Contains(Refusals({"a{32769}"}), "limit of 32768"));
  BOOST_TEST(Contains(Refusals({"a{99999999999999999999}"}), "limit of 32768"));
  BOOST_TEST(Contains(Refusals({"(((){999}){999}){999}"}), "0:11 with its repeats written out"));
  BOOST_TEST(Contains(Refusals({"x" + Times(5000, "a?") + "y"}), "1048576 transitions"));
  BOOST_TEST(Contains(Refusals({Times(20'000, R"(\pL)")}), "with its repeats written out"));
  BOOST_TEST(Contains(Refusals(Strings(1000, "a{30000}")), "together the patterns exceed"));
  std::string numbers = "x";
  for (int number = 1000; number < 4000; ++number) numbers += fmt::format("|{}", number);
  BOOST_TEST(Contains(Refusals(Strings(100, numbers)), "262144 alternatives"));
  BOOST_TEST(
      Contains(Refusals(Strings(100, "x" + Times(1200, "a?") + "y")), "33554432 transitions"));
  BOOST_TEST(Contains(Refusals(Strings(100'001, "a")), "the limit is 100000"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(scan_calls, Session)

BOOST_AUTO_TEST_CASE(flag_x_ignores_layout_outside_classes) {
  BOOST_TEST(Occurs("(?x) a b {2} # comment\n [ ] \\  \\# (?# more ) c",
                    {"abb  #c", "a bb  #c", "abb #c"}) == "100");
  BOOST_TEST(Occurs("(?x: a b ) c", {"ab c", "abc"}) == "10");
  BOOST_TEST(Occurs("(?x) a (?-x) b", {"a b", "ab"}) == "10");
}

BOOST_AUTO_TEST_CASE(repeats_go_beyond_a_thousand) {
  const auto run = [](size_t n) { return "<" + Times(n, "ab") + ">"; };
  BOOST_TEST(Occurs("<(?:ab|cd){4096}>", {run(4095), run(4096), run(4097)}) == "010");
  BOOST_TEST(Occurs("<.{2000,4096}>", {run(999), run(1000), run(2048), run(2049)}) == "0110");
  BOOST_TEST(Occurs("a.{4096}>", {run(2048), "a" + Times(2048, "ab") + ">"}) == "01");
}

BOOST_AUTO_TEST_CASE(a_typed_character_is_its_utf8_bytes_as_one_unit) {
  BOOST_TEST(Occurs("^é{2}$", {"éé", "é\xa9", "\xe9\xe9"}) == "100");
  BOOST_TEST(Occurs("^[é€x]$", {"é", "€", "x", "\xc3", "\xc3\xac"}) == "11100");
  BOOST_TEST(Occurs(R"(^\xe9.$)", {"\xe9!", "é!"}) == "10");
}

BOOST_AUTO_TEST_CASE(only_ascii_case_is_folded) {
  BOOST_TEST(Occurs("(?i)aé", {"Aé", "aÉ"}) == "10");
  BOOST_TEST(Occurs(R"((?i)[\xe9]|\xe8)", {"\xe9", "\xc9", "\xc8"}) == "100");
}

BOOST_AUTO_TEST_CASE(a_skipped_pattern_keeps_its_place_and_never_matches) {
  const Scanner partial(context.get(), {"a", "(", "", "(?=a)", "b$"}, KILN_SCAN_SKIP_REFUSED);
  const Strings texts{"ab", "(", ""};
  BOOST_TEST(partial.Batch(texts) == Answers({"10101", "00100", "00100"}));
  BOOST_TEST(partial.Streams(texts, 1) == partial.Batch(texts));
}

BOOST_AUTO_TEST_CASE(nothing_to_scan_or_nothing_to_find) {
  BOOST_TEST(scanner.Batch({}).empty());
  BOOST_TEST(scanner.Batch({"", ""}) == Answers({"00", "00"}));
  const Scanner none(context.get(), {});
  BOOST_TEST(kiln_scan_row_words(none.rules.get()) == 1U);
  BOOST_TEST(none.Batch({"a"}) == none.Streams({"a"}, 1));
}

BOOST_AUTO_TEST_CASE(the_haystack_may_be_in_a_buffer) {
  const UniqueBuffer buffer = MakeBuffer(context.get(), 8);
  Check(kiln_buffer_write(buffer.get(), 0, "abcxxabc", 8));
  batch.haystack_buffer = buffer.get();
  EXPECT_FAILURE(Run(), kInvalid, "either");
  batch.haystack = nullptr;
  batch.haystack_offset = 4;
  EXPECT_FAILURE(Run(), kInvalid, "do not fit");
  batch.haystack_offset = 3;
  Check(Run());
  BOOST_TEST(presence == std::vector<uint32_t>({0, 3}));
}

BOOST_AUTO_TEST_CASE(bad_batches_are_named_and_write_nothing) {
  const auto refused = [&](auto& field, auto value, const char* text) {
    const auto good = std::exchange(field, value);
    EXPECT_FAILURE(Run(), kInvalid, text);
    field = good;
  };
  refused(starts[0], 1U, "region_starts[0] is 1");
  refused(starts[1], 6U, "region_starts[1] is 6; it must be from 0 to 5");
  refused(batch.presence_words, 1U, "presence_words is 1");
  refused(batch.region_count, 0U, "region_count is 0");
  refused(batch.region_count, UINT64_MAX, "region_count");
  refused(batch.haystack_size, UINT64_MAX, "use a stream");
  refused(batch.haystack, nullptr, "haystack is null");
  refused(batch.region_starts, nullptr, "region_starts is null");
  refused(batch.presence, nullptr, "presence is null");
  BOOST_TEST(presence == std::vector<uint32_t>({9, 9}));
  Check(Run());
  BOOST_TEST(presence == std::vector<uint32_t>({1, 3}));
}

BOOST_AUTO_TEST_CASE(threads_share_a_session_that_outlives_its_rules) {
  scanner.rules.reset();
  std::atomic<int> wrong = 0;
  const auto work = [&](const char* text, uint32_t expected) {
    for (int i = 0; i < 30; ++i) {
      uint32_t row = 0;
      const kiln_scan_batch own{sizeof own, text, nullptr, 0,       2,      starts.data(),
                                1,          &row, 1,       nullptr, nullptr};
      wrong +=
          kiln_scan_run(scanner.session.get(), &own, nullptr) != KILN_OK || row != expected ? 1 : 0;
    }
  };
  {
    const std::jthread one(work, "ab", 1);
    const std::jthread other(work, "bc", 2);
  }
  BOOST_TEST(wrong == 0);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(scan_residency, Session)

BOOST_AUTO_TEST_CASE(later_batches_allocate_nothing) {
  const Strings regions(100, Times(100, "ab"));
  BOOST_TEST(scanner.Batch(regions).back() == "10");
  Inject({});
  BOOST_TEST(scanner.Batch(Strings(110, regions[0])).back() == "10");
  BOOST_TEST(scanner.Batch({"c"}).back() == "01");
  BOOST_TEST(CallsSeen().allocated == 0U);
}

BOOST_AUTO_TEST_CASE(the_cpp_wrappers_take_spans) {
  const UniqueBuffer buffer = MakeBuffer(context.get(), 5);
  WriteBuffer(buffer.get(), std::span(std::string_view("abc")), 2);
  std::string text(3, ' ');
  ReadBuffer(buffer.get(), std::span(text), 2);
  const UniqueScanRules rules = CompileRules(std::array<std::string_view, 2>{"ab", "c"});
  const UniqueScanSession session = MakeScanSession(context.get(), rules.get());
  BOOST_TEST(ScanRegions(session.get(), rules.get(), text, starts) == (std::vector{1U, 2U}));
  BOOST_CHECK_THROW(ScanRegions(session.get(), rules.get(), "a", starts), Failure);
}

BOOST_AUTO_TEST_CASE(a_killed_kernel_is_an_error_and_not_an_empty_answer) {
  Inject({.kind = Fault::Kind::kKilled});
  EXPECT_FAILURE(Run(), KILN_ERROR_DEVICE, "queued work");
  Inject({});
  BOOST_TEST(scanner.Batch({"c"}).back() == "01");
}

BOOST_AUTO_TEST_CASE(a_kernel_that_makes_no_progress_is_an_error_and_not_a_hang) {
  const UniqueScanStream stream = MakeScanStream(scanner.session.get());
  Inject({.kind = Fault::Kind::kSkipped, .kernel = "simulate"});
  EXPECT_FAILURE(kiln_scan_stream_write(stream.get(), "a", 1), KILN_ERROR_DEVICE, "no progress");
  Inject({});
}

BOOST_AUTO_TEST_CASE(memory_from_a_failed_call_is_not_kept) {
  FailLaunches(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  BOOST_CHECK_THROW(std::ignore = scanner.Batch(Strings(100'000, "c")), Failure);
  Inject({});
  BOOST_TEST(scanner.Batch({"c"}).back() == "01");
  BOOST_TEST((CallsSeen().allocated > 0 && CallsSeen().allocated < 1000));
}

BOOST_AUTO_TEST_CASE(a_failed_call_leaves_the_session_and_the_stream_usable) {
  const UniqueScanStream stream = MakeScanStream(scanner.session.get());
  Check(kiln_scan_stream_write(stream.get(), "a", 1));
  FailLaunches(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_FAILURE(Run(), KILN_ERROR_OUT_OF_MEMORY, "out of memory");
  EXPECT_FAILURE(kiln_scan_stream_write(stream.get(), "x", 1), KILN_ERROR_OUT_OF_MEMORY,
                 "out of memory");
  Inject({});
  Check(kiln_scan_stream_write(stream.get(), "b", 1));
  Check(kiln_scan_stream_finish(stream.get(), presence.data(), 1));
  BOOST_TEST(presence[0] == 1U);
  BOOST_TEST(scanner.Batch({"c", "abc"}) == Answers({"01", "11"}));
}

BOOST_AUTO_TEST_SUITE_END()
