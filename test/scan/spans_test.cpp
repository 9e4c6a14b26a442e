// What the host does with marks, which is the same for every provider: streams, groups and
// replacing.
#include "runtime/devices/lineup.hpp"
#include "scan/generator.hpp"
#include "scan/locate/finder.hpp"
#include "support/setting.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

int32_t AddText(void* text, const char* more, uint64_t size) {
  static_cast<std::string*>(text)->append(more, size);
  return 0;
}

// A kiln_scan_replacement, and what it has been given to write.
struct Rewriting {
  explicit Rewriting(std::vector<const char*> given) : texts(std::move(given)) {}

  std::vector<const char*> texts;
  std::string output;
  kiln_scan_replacement replacement{sizeof replacement, texts.data(), nullptr,
                                    texts.size(),       AddText,      &output};
};

struct OnTheHost {
  [[nodiscard]] Spans Find(const Strings& patterns, const std::string& text) const {
    return Scanner(context.get(), patterns, flags).Find({text});
  }

  [[nodiscard]] std::string Replace(const Strings& patterns, std::vector<const char*> texts,
                                    const std::string& text) {
    Rewriting with(std::move(texts));
    batch.haystack = text.data();
    batch.haystack_size = text.size();
    Check(kiln_scan_replace(Scanner(context.get(), patterns, flags).session.get(), &batch,
                            &with.replacement, new_starts.data()));
    return with.output;
  }

  uint64_t flags = 0;
  UniqueContext context = Open("host");
  std::array<uint64_t, 4> starts{}, new_starts{};
  kiln_scan_batch batch{sizeof batch, "abc", nullptr, 0,      3, starts.data(), 1,
                        nullptr,      0,     nullptr, nullptr};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scan_spans, OnTheHost)

BOOST_AUTO_TEST_CASE(windows_of_a_few_bytes_change_neither_spans_nor_text) {
  for (uint64_t seed = 0; seed < (IsFullRun() ? 3000 : 150); ++seed) {
    const bool is_utf8 = seed % 2 == 1;
    flags = is_utf8 ? KILN_SCAN_UTF8 : 0;
    Generator generate(seed, is_utf8 ? Utf8Atoms() : ByteAtoms());
    Strings patterns = generate.Patterns(1 + generate.Below(6));
    patterns.push_back(
        generate.OneOf({"(?s)a.*s", "(?s)a.*?ss", "a(?s:.*k k)?", "[^k]+", "s[^k]*kk|a", "a.*$"}));
    const auto rules = std::make_shared<scan::Rules>(
        scan::Compile({.patterns = patterns,
                       .encoding = is_utf8 ? scan::Encoding::kUtf8 : scan::Encoding::kBytes}));
    const std::string text = MixedText(generate, generate.Below(150));
    Spans spans;
    std::string output;
    scan::Finder finder(
        std::make_shared<scan::Sessions>(context->lineup, rules),
        {.report =
             [&](std::span<const scan::Span> part) { AddSpans(&spans, part.data(), part.size()); },
         .replacement = {{{"<>"}, [&](std::string_view part) { output += part; }}}},
        16 + generate.Below(30));
    for (size_t at = 0, size = 0; at < text.size(); at += size) {
      size = generate.Below(40);
      finder.Write(text.substr(at, size));
    }
    finder.Finish();
    ExpectSame(spans, Re2Spans(patterns, {text}, flags), patterns, {text});
    BOOST_TEST(output == Replace(patterns, {"<>"}, text));
  }
}

BOOST_AUTO_TEST_CASE(each_set_of_vector_instructions_marks_every_match) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    // The small sets take the sieve, and the large ones only the tables.
    Generator generate(seed);
    const std::string letters = "abcdefghijklmnopqrstuvwxyzAB_019";
    Strings words(seed % 2 == 0 ? 1 + seed : 300);
    for (std::string& word : words) word = generate.Text(5 + generate.Below(5), letters);
    std::string text;
    while (text.size() < 70'000)
      text += generate.Text(generate.Below(400), letters) + generate.OneOf(words);
    const auto rules = std::make_shared<scan::Rules>(scan::Compile({.patterns = words}));
    BOOST_TEST((rules->tables.filter.header.sieve.first_lows != 0) == (seed % 2 == 0));
    const Spans expected = Re2Spans(words, {text});
    const std::array bounds{0U, static_cast<uint32_t>(text.size())};
    const Control control;
    for (const scan::HostShape* shape : scan::HostShapes()) {
      const auto kernels = scan::MakeHostKernels(*shape);
      scan::Resident resident({rules, &rules->tables});
      const auto view = kernels->SetHaystack(MemoryView::Of(text), control);
      const std::vector<scan::Mark> marks =
          kernels->Find(resident, {.bounds = bounds, .locates = true});
      const std::vector<scan::Span> found =
          scan::Locator(*rules).Locate({text, bounds, marks}, control);
      Spans spans;
      AddSpans(&spans, found.data(), found.size());
      ExpectSame(spans, expected, words, {text});
    }
  }
}

BOOST_AUTO_TEST_CASE(groups_are_re2s) {
  Generator generate(11);
  const Strings patterns = generate.Patterns(IsFullRun() ? 5000 : 300);
  const Scanner scanner(context.get(), patterns);
  for (size_t pattern = 0; pattern < patterns.size(); ++pattern) {
    for (const std::string& text : generate.Texts(10, 40)) {
      Spans groups;
      Check(kiln_scan_groups(scanner.session.get(), pattern, text.data(), text.size(), 0, AddSpans,
                             &groups));
      for (auto& group : groups) group[1] -= pattern;
      ExpectSame(groups, Re2Groups(patterns[pattern], text), {patterns[pattern]}, {text});
    }
  }
}

BOOST_AUTO_TEST_CASE(a_loop_whose_body_may_be_empty_prefers_what_re2_does) {
  const Strings patterns{"((?:||b+)*)+?",
                         "(?:(?:|a){0,})+",
                         "((?:|.*c*?)*a)",
                         R"((?:(?:c??)*)+?)",
                         "c(?:(?:|[^a]+?|))*",
                         "[^a]?(?:|b(?:)?)*",
                         "(?:(?:c*?|||a+?b*)*){2,}",
                         R"(()(?:\b*|[ab]c+?|)*)",
                         R"((?:(?:[^a]??)*|){2,})",
                         "(?:|[^a]+?|)+c",
                         "(?:|a+a?|)*",
                         "b{1,2}?(?:|[ab]|[ab])*",
                         R"(\b(?:||(?:é|é){0,2})*)",
                         "(?:$()+?|(?:(?:|b(?:é)*?){0,2}){2,}()){2,}",
                         R"((?:(?:a?[^a]??)[^a]*?){2,}.\b)",
                         "(?:(?:éc?)(?:|[^a]*[^a])*){0,2}",
                         R"((?:[ab]*?)+?[ab]??(?:|[^a]+?)*)"};
  const Strings texts = {"cbbcéaa",  "aéca",    "c",   "cébaaa", "abb",     "a aa a ", "c abcaa",
                         "baa acéa", "éaéc  c", "ébé", "ab",     "ab abé ", "aaé ac  "};
  for (const uint64_t mode : {0U, KILN_SCAN_UTF8}) {
    ExpectSame(Scanner(context.get(), patterns, mode).Find(texts), Re2Spans(patterns, texts, mode),
               patterns, texts);
  }
}

BOOST_AUTO_TEST_CASE(no_choice_is_made_within_a_character) {
  flags = KILN_SCAN_UTF8;
  BOOST_TEST((Find({"[^b]*?(?:ax.)?[^a]*?x"}, "éax-x") == Spans{{0, 0, 0, 6}}));
  BOOST_TEST((Find({"(?:a{1,2}?|[^a]*?a{0,2})*.*?"}, "aaéaéaa") == Spans{{0, 0, 0, 9}}));
}

BOOST_AUTO_TEST_CASE(groups_see_the_text_before_their_start_and_whole_characters) {
  const Scanner scanner(context.get(), {R"(\b(k.)(x)?(.*?)$)"}, KILN_SCAN_UTF8);
  Spans groups;
  Check(kiln_scan_groups(scanner.session.get(), 0, "akz k€\xff", 9, 1, AddSpans, &groups));
  BOOST_TEST((groups == Spans{{0, 0, 4, 9},
                              {0, 0, 4, 8},
                              {0, 0, KILN_SCAN_NOWHERE, KILN_SCAN_NOWHERE},
                              {0, 0, 8, 9}}));
}

BOOST_AUTO_TEST_CASE(kilns_additions_to_the_syntax_have_spans) {
  BOOST_TEST((Find({"(?x) a + ? # lazy"}, "aa") == Spans{{0, 0, 0, 1}, {0, 0, 1, 2}}));
  BOOST_TEST((Find({"a{1500,2000}"}, std::string(3600, 'a')) ==
              Spans{{0, 0, 0, 2000}, {0, 0, 2000, 3600}}));
  BOOST_TEST((Find({"(?u).(?-u).", "é+"}, "\xff€éé") == Spans{{0, 0, 1, 5}, {0, 1, 4, 8}}));
  BOOST_TEST((Find({R"(\pL+)"}, "1яa\xff") == Spans{{0, 0, 1, 4}}));
}

BOOST_AUTO_TEST_CASE(a_refused_pattern_has_no_spans) {
  const Scanner scanner(context.get(), {"(", "b"}, KILN_SCAN_SKIP_REFUSED);
  BOOST_TEST((scanner.Find({"(b"}) == Spans{{0, 1, 1, 2}}));
  BOOST_TEST((scanner.Finders({"(b"}, 1) == Spans{{0, 1, 1, 2}}));
}

BOOST_AUTO_TEST_CASE(unfiltered_rules_may_be_larger_and_give_only_spans) {
  BOOST_CHECK_THROW(Compiled({R"(\pL{300})"}), Failure);
  const Scanner scanner(context.get(), {R"(\pL{300})"}, KILN_SCAN_UNFILTERED);
  const Strings texts{"a", "-" + std::string(301, 'a')};
  BOOST_TEST((scanner.Find(texts) == Spans{{1, 0, 1, 301}}));
  BOOST_TEST((scanner.Finders(texts, 100) == Spans{{1, 0, 1, 301}}));
  BOOST_CHECK_THROW(std::ignore = scanner.Batch(texts), Failure);
  BOOST_CHECK_THROW(std::ignore = scanner.Streams(texts, 1), Failure);
}

BOOST_AUTO_TEST_CASE(a_dfa_that_outgrows_its_memory_starts_again) {
  Generator generate(12);
  const std::string text = generate.Text(200'000, "ab");
  const Spans found = Find({"[ab]*a[ab]{20}"}, text);
  BOOST_TEST((found == Spans{{0, 0, 0, text.rfind('a', text.size() - 21) + 21}}));
}

BOOST_AUTO_TEST_CASE(a_million_matches_in_one_line_end) {
  // A search that went back to the line's start, or on to its end, would take hours for each rule.
  std::string text;
  for (int i = 0; i < 1'000'000; ++i) text += "ab@c";
  BOOST_TEST(Replace({".*?@.", "(?s)[^x]+?c"}, {""}, text).empty());
}

BOOST_AUTO_TEST_CASE(matches_that_overlap_are_replaced_as_one_and_those_that_touch_are_not) {
  BOOST_TEST(Replace({"bcd", "abc", "de"}, {"1", "2", "3"}, "-abcde-") == "-2-");
  BOOST_TEST(Replace({"ab", "cd"}, {"1", "2"}, "abcdab") == "121");
  BOOST_TEST(Replace({"ab", "abcd", "bc"}, {"1", "2", "3"}, "abcd") == "1");
  BOOST_TEST(Replace({"ab", "x*"}, {"1", "-"}, "abc") == "-1-c-");
  BOOST_TEST(Replace({"a", "b"}, {"$0\\1"}, "ab") == "$0\\1$0\\1");
}

BOOST_AUTO_TEST_CASE(each_region_is_replaced_alone) {
  starts = {0, 3, 3, 5};
  batch.region_count = 4;
  BOOST_TEST(Replace({"a+", "^$"}, {"<a>", "!"}, "baaab-a") == "b<a>!<a>b-<a>");
  BOOST_TEST((new_starts == std::array<uint64_t, 4>{0, 4, 5, 9}));
}

BOOST_AUTO_TEST_CASE(bad_replacements_and_spans_are_named_and_write_nothing) {
  Rewriting with({"1", "2"});
  const Scanner scanner(context.get(), {"a", "b", "c"});
  EXPECT_FAILURE(kiln_scan_replace(scanner.session.get(), &batch, &with.replacement, nullptr),
                 kInvalid, "2 replacements for 3 patterns");
  EXPECT_FAILURE(kiln_scan_find(scanner.session.get(), &batch, nullptr, nullptr), kInvalid,
                 "report is null");
  const auto replace = [&](std::vector<kiln_scan_span> spans) {
    return kiln_scan_replace_spans(&batch, spans.data(), spans.size(), &with.replacement, nullptr);
  };
  EXPECT_FAILURE(replace({{0, 0, 0, 1}, {0, 0, 2, 4}}), kInvalid, "spans[1], from 2 to 4");
  EXPECT_FAILURE(replace({{1, 0, 0, 0}}), kInvalid, "region 1");
  EXPECT_FAILURE(replace({{0, 0, 1, 2}, {0, 0, 0, 1}}), kInvalid, "out of order");
  EXPECT_FAILURE(replace({{0, 2, 0, 1}}), kInvalid, "pattern 2");
  BOOST_TEST(with.output.empty());
  Check(replace({{0, 1, 1, 2}}));
  BOOST_TEST(with.output == "a2c");
}

BOOST_AUTO_TEST_CASE(a_finder_writes_what_is_certain_and_nothing_after_a_failure) {
  const Scanner scanner(context.get(), {"key=[a-z]+"});
  Rewriting with({"*"});
  const auto stop_at_the_second = [](void* seen, const kiln_scan_span* /*spans*/,
                                     uint64_t /*count*/) {
    return (*static_cast<int32_t*>(seen))++;
  };
  int32_t seen = 0;
  const auto finder =
      detail::Create<UniqueScanFinder>(kiln_scan_finder_create, scanner.session.get(),
                                       +stop_at_the_second, &seen, &with.replacement);
  uint64_t decided = 0;
  Check(kiln_scan_finder_write(finder.get(), "key=a, key=b", 12, &decided));
  BOOST_TEST((decided == 7 && with.output == "*, "));
  EXPECT_FAILURE(kiln_scan_finder_write(finder.get(), "c.", 2, nullptr), KILN_ERROR_CANCELLED,
                 "callback");
  EXPECT_FAILURE(kiln_scan_finder_finish(finder.get()), kInvalid, "finished or failed");
  BOOST_TEST(with.output == "*, ");
}

BOOST_AUTO_TEST_CASE(a_finder_goes_on_as_soon_as_a_long_match_has_closed) {
  const Scanner scanner(context.get(), {"(?s)BEGIN.*?END"});
  Rewriting with({"*"});
  const auto finder = detail::Create<UniqueScanFinder>(
      kiln_scan_finder_create, scanner.session.get(), nullptr, nullptr, &with.replacement);
  for (const std::string& piece :
       {"BEGIN" + std::string(100'000, '.'), std::string("END\nline\n")}) {
    Check(kiln_scan_finder_write(finder.get(), piece.data(), piece.size(), nullptr));
  }
  BOOST_TEST(with.output == "*\nline\n");
}

BOOST_AUTO_TEST_CASE(a_long_open_match_waits_in_a_temporary_file) {
  const Scanner scanner(context.get(), {"(?s)BEGIN.*?END", "key"});
  const std::string gap(20 << 20, '.');
  const uint64_t size = gap.size();
  const Strings texts{"key BEGIN" + gap + "key", "BEGIN" + gap + "END key"};
  BOOST_TEST((scanner.Finders(texts, 3 << 20) == Spans{{0, 1, 0, 3},
                                                       {0, 1, size + 9, size + 12},
                                                       {1, 0, 0, size + 8},
                                                       {1, 1, size + 9, size + 12}}));
#ifndef _WIN32
  const Setting folder("TMPDIR", "/no/such/folder");
  BOOST_CHECK_EXCEPTION(std::ignore = scanner.Finders(texts, 3 << 20), Failure,
                        [](const Failure& failure) { return Contains(failure.what(), "TMPDIR"); });
  BOOST_TEST(scanner.Finders({gap + "key"}, 3 << 20).size() == 1U);
#endif
}

BOOST_AUTO_TEST_SUITE_END()
