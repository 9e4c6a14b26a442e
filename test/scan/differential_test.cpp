// The engines and the syntax, against RE2.
#include "runtime/devices/lineup.hpp"
#include "scan/compile/automaton.hpp"
#include "scan/compile/glushkov.hpp"
#include "scan/family.hpp"
#include "scan/generator.hpp"
#include "scan/limits.hpp"
#include "scan/reference.hpp"
#include "scan/syntax/pattern.hpp"

using namespace kiln;
using namespace kiln::test;
using namespace std::string_literals;

// Small enough for Oclgrind.
BOOST_FIXTURE_TEST_SUITE(scan_geometry, ScanDevice)

BOOST_AUTO_TEST_CASE(both_kernels_on_small_texts) {
  Generator generate(1);
  Compare(generate.Patterns(6), generate.Texts(6, 30), 20);
  // A second tile, a full queue, and a DFA that gives up.
  Compare({"xy.*q.{20}z", "a[^b]", "end$"},
          {"xy" + std::string(50, 'q') + "z", std::string(2500, 'a'),
           std::string(30'215, '-') + "end"});
  flags = KILN_SCAN_UTF8;
  Compare({"^.é", "a.$"}, {"\x80é", "a\xe2\x82", "\xacé a€"}, 2);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(scan_known_answers, ScanDevice)

BOOST_AUTO_TEST_CASE(self_test) {
  BOOST_CHECK_NO_THROW(TestThoroughly(ContextOf(context.get()), scan::kFamily));
}

BOOST_AUTO_TEST_CASE(the_classic_traps) {
  const std::string gap(1'000'000, '.');
  const std::string between(73, 'x');
  const Strings patterns{R"(\bkey\b)", "a.*b", "x.{73}y", "^$", "", R"(c\sd)", "cd$"};
  const Answers answers = ComparePresence(
      Scanner(context.get(), patterns), patterns,
      {"_key key_", "-key\xff", "a" + gap + "b", "a" + gap + "\nb", "a", "b", "",
       "x" + between + "y", between + "y", "a\xff"s + "b", "a\0b"s, "c\vd cd\n", ""},
      300'000);
  BOOST_TEST(answers ==
             Answers({"0000100", "1000100", "0100100", "0000100", "0000100", "0000100", "0001100",
                      "0010100", "0000100", "0100100", "0100100", "0000100", "0001100"}));
}

BOOST_AUTO_TEST_CASE(spans_are_leftmost_first_and_follow_each_other) {
  const Scanner scanner(context.get(), {"ab|abc", "a.*?c", "x*", R"(\w+@\w+)"});
  const std::string far(600'000, '-');
  BOOST_TEST((scanner.Find({"abcac", "", "xx"}) == Spans{{0, 2, 0, 0},
                                                         {0, 0, 0, 2},
                                                         {0, 1, 0, 3},
                                                         {0, 2, 1, 1},
                                                         {0, 2, 2, 2},
                                                         {0, 2, 3, 3},
                                                         {0, 1, 3, 5},
                                                         {0, 2, 4, 4},
                                                         {0, 2, 5, 5},
                                                         {1, 2, 0, 0},
                                                         {2, 2, 0, 2}}));
  // A buffer's regions are read back only where they have a match.
  BOOST_TEST(
      (Scanner(context.get(), {R"(\w+@\w+)"}).Find({far, "me@here", far, far + "you@there"}) ==
       Spans{{1, 0, 0, 7}, {3, 0, 600'000, 600'009}}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(scan_properties, ScanDevice)

BOOST_AUTO_TEST_CASE(random_patterns_on_short_regions) {
  size_t matches = 0;
  size_t pairs = 0;
  for (uint64_t seed = 0; seed < (IsFullRun() ? 400 : 30); ++seed) {
    Generator generate(seed);
    const Strings patterns = generate.Patterns(1 + generate.Below(100));
    for (const std::string& row : Compare(patterns, generate.Texts(100, 40))) {
      matches += static_cast<size_t>(std::ranges::count(row, '1'));
      pairs += row.size();
    }
    Compare(patterns, generate.Texts(8, 30), 9);
  }
  // The comparison means little unless both answers are common.
  BOOST_TEST((matches > pairs / 20 && matches < pairs / 2));
}

BOOST_AUTO_TEST_CASE(random_patterns_between_far_markers) {
  // Walks this long are given up, and these matches cross tiles, jobs and pieces.
  for (uint64_t seed = 0; seed < (IsFullRun() ? 30 : 3); ++seed) {
    Generator generate(seed);
    Strings patterns = generate.Patterns(12);
    for (std::string& pattern : patterns) {
      pattern.insert(0, generate.OneOf({"X(?s:.*)", "X[^Y]*", "", "X[^Y]*a[^Y]{17}"}));
      pattern += generate.OneOf({"(?s:.*)Z", "[^Y]*Z", "\\w*Z"});
    }
    Strings regions;
    for (int i = 0; i < 3; ++i) {
      std::string& text = regions.emplace_back(generate.Text(generate.Below(300'000)) + "Z");
      for (const char marker : "XXYZ"s) text[generate.Below(text.size())] = marker;
    }
    Compare(patterns, regions, 60'000);
  }
}

BOOST_AUTO_TEST_CASE(matches_and_near_misses_across_every_kind_of_edge) {
  const Strings patterns{R"(\bkey_[0-9a-f]{8}\b)", "[0-9a-f]{8}$", R"((?m)^\w+_0123)"};
  const Scanner scanner(context.get(), patterns);
  for (const std::string token : {"\nkey_0123abcd", "\nkey_0123abc-", "_key_0123abcd"}) {
    for (size_t before = 0; before <= token.size() + 1; ++before) {
      // The token lies across a tile's edge; then across a region's; then at the batch's end.
      const std::string start = std::string(32'768 - before, ' ') + token;
      const Strings regions{start + " ", token.substr(0, before),
                            token.substr(std::min(before, token.size())), "", token};
      ExpectSame(scanner.Batch(regions), Re2(patterns, regions), patterns, regions);
    }
  }
}

BOOST_AUTO_TEST_CASE(thousands_of_words_share_the_buckets) {
  Generator generate(5);
  Strings patterns;
  Strings regions;
  while (patterns.size() < 1500) {
    const std::string word = generate.Text(6, "abcdefghijklmnopqrstuvwxyz");
    patterns.push_back(word + "=\\d{3}");
    if (patterns.size() % 25 == 0)
      regions.push_back(word + "=12 " + patterns[generate.Below(patterns.size())].substr(0, 7) +
                        "123");
  }
  Compare(patterns, regions);
}

BOOST_AUTO_TEST_CASE(every_byte_passes_the_filter_at_every_place) {
  // The filter knows bytes by shared codes, two at a time, so odd and even starts differ.
  Strings patterns;
  Strings regions;
  for (int byte = 0; byte < 256; ++byte) {
    std::string word = "qzqzqzqzq";
    word.replace(byte % 9, 1, fmt::format("\\x{:02x}", byte));
    patterns.push_back(word);
    std::string text = "qzqzqzqzq";
    text[byte % 9] = static_cast<char>(byte);
    regions.insert(regions.end(), {text, text});
  }
  // Long enough for the vectors of a CPU's whole runs.
  regions.emplace_back(1000, ' ');
  Compare(patterns, regions);
}

BOOST_AUTO_TEST_CASE(matches_within_and_beside_runs_of_one_byte) {
  // The filter takes both cases of a letter for one, so these runs pass it all along.
  const Strings patterns{"aaaaaaaaa", "AAAAAAAx", "xAAAAAAA", "B{70}", "bbbbbbbb"};
  Strings regions;
  for (size_t length = 60; length < 200; ++length) {
    regions.push_back(std::string(length, 'A') + "x");
    regions.push_back("x" + std::string(length + 1, 'A'));
    regions.emplace_back(length, 'B');
  }
  Compare(patterns, regions);
}

BOOST_AUTO_TEST_CASE(few_rules_are_found_at_every_place_of_a_vector) {
  // So few triggers take a processor's sieve. The bytes beside the words differ from theirs in one
  // half.
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Generator generate(seed);
    const std::string letters = "aqAQ1!k;\xe1\xf1\x01";
    Strings patterns;
    Strings words;
    for (uint64_t n = 1 + generate.Below(10); n > 0; --n) {
      std::string& pattern = patterns.emplace_back();
      words.push_back(generate.Text(3 + generate.Below(8), letters));
      for (const char byte : words.back())
        pattern += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    }
    Strings regions(1 + generate.Below(40));
    for (std::string& text : regions) {
      for (uint64_t n = generate.Below(200 / regions.size()); n > 0; --n) {
        text += generate.Text(generate.Below(900), seed % 2 == 0 ? " -" : letters) +
                generate.OneOf(words);
      }
    }
    Compare(patterns, regions);
  }
}

BOOST_AUTO_TEST_CASE(runs_of_one_class_match_at_their_length_only) {
  const Strings patterns{R"(\b[0-9a-f]{40}\b)", "x[0-9]{23}", "-[0-9]{100}",
                         R"((?i)=(?:k_[a-k]{30}|[0-9]{24,}))"};
  Generator generate(4);
  Strings regions;
  for (size_t length = 20; length < 104; ++length) {
    for (const char* start : {"", "x", "-", "=", "=k_"}) {
      regions.push_back(start + generate.Text(length, start == "=k_"s ? "aK" : "0189"));
      regions.push_back(regions.back() + " ");
    }
  }
  regions.push_back("=k_" + std::string(20, 'a') + "\u212a" + std::string(9, 'a'));
  for (const uint64_t mode : {0U, KILN_SCAN_UTF8}) {
    flags = mode;
    Compare(patterns, regions);
  }
}

BOOST_AUTO_TEST_CASE(a_run_may_end_with_the_haystack) {
  for (size_t length = 14; length < 26; ++length) {
    const Answers answers =
        Compare({fmt::format(R"(key_\d{{{}}}\b)", length)}, {"key_" + std::string(length, '7')});
    BOOST_TEST(answers.front() == "1");
  }
}

BOOST_AUTO_TEST_CASE(more_matches_than_the_lists_have_room_for) {
  Generator generate(2);
  Compare({"a", "b+", "[ab]c", ".", R"(\b)", "^a", "c$"}, generate.Texts(4000, 30));
  // Notes on so many pairs replace each other.
  Compare(Strings(300, "a"), Strings(100, "-a-a"));
}

BOOST_AUTO_TEST_CASE(a_long_region_is_shared_among_tasks) {
  Generator generate(3);
  // The first text has matches all over, and the second has them apart.
  Compare({"[ab]{3,}c+", R"(\b)", "(?s)cccccc.{0,40}?-"},
          {generate.Text(300'000, "aaaaaabbbbbbbbbbbbccccc-")});
  std::string text;
  while (text.size() < 500'000)
    text += generate.Text(generate.Below(90), "aab") + generate.OneOf({"@", "@b", " "});
  Compare({R"(\w+@\w+)", R"(\w{0,50}?@b)", R"([^ ]*@ba)"}, {text}, 200'000);
}

BOOST_AUTO_TEST_CASE(rules_at_the_edges_of_many_regions) {
  Generator generate(6);
  const Strings patterns{"^.*$", R"(^\w+$)", R"(\b[ab]{3}\b)", R"(\s+$)", "^[^c]{5}", "(?m)^.$"};
  Strings regions = generate.Texts(3000, 40);
  regions.push_back(generate.Text(100'000, "ab") + " ");
  regions.push_back(generate.Text(100'000, "ab"));
  Compare(patterns, regions);
}

BOOST_AUTO_TEST_CASE(walks_go_on_where_a_dfa_ends) {
  // Two gaps make far more states than are built. Each rule has its rarest word elsewhere.
  Generator generate(7);
  const Strings patterns{R"(xqz.{0,30}ab.{0,30}\b[ab]{6}\b)", R"(\b[ab]{6}\b.{0,30}ab.{0,30}xqz)",
                         R"(^.{0,40}a.{12}xqz.{12}b.{0,40}$)"};
  Strings regions(600);
  for (std::string& text : regions) {
    text = generate.Text(generate.Below(70), "aabb -") + "xqz" +
           generate.Text(generate.Below(70), "aabb -");
  }
  const Answers answers = Compare(patterns, regions);
  BOOST_TEST(
      (std::ranges::count(answers, "000") > 100 && std::ranges::count(answers, "000") < 500));
}

BOOST_AUTO_TEST_CASE(a_walk_back_that_is_too_long_decides_nothing) {
  const std::string run(200'000, 'm');
  const Strings regions{run + "QZJKWVQZ", "a" + run + "QZJKWVQZ"};
  BOOST_TEST(Compare({"a[^x]*QZJKWVQZ", "bcdefgh."}, regions) == Answers({"00", "10"}));
  BOOST_TEST(Compare({"a[^x]*QZJKWVQZ"}, regions) == Answers({"0", "1"}));
}

BOOST_AUTO_TEST_CASE(texts_that_are_full_of_a_rules_triggers) {
  // Whichever of its words a rule triggers on, some regions are made of it.
  const Strings patterns{"xqzj.*wvkf", R"(\bwvkf.{0,200}xqzj\b)", "(?s)xqzj.{0,900}!!!!.*wvkf",
                         "xqzj$"};
  Generator generate(8);
  Strings regions;
  for (int i = 0; i < 12; ++i) {
    const std::string word = i % 2 == 0 ? "xqzj" : "wvkf";
    std::string& text = regions.emplace_back(generate.Text(generate.Below(50'000), " -"));
    for (uint64_t n = generate.Below(3000); n > 0; --n) text += word + generate.Text(20, "      -");
    text.insert(generate.Below(text.size()), generate.OneOf({" xqzj ", " wvkf ", "!!!!", "\n"}));
    for (uint64_t n = generate.Below(20); n > 0; --n) text[generate.Below(text.size())] = '\n';
  }
  Compare(patterns, regions, 100'000);
}

BOOST_AUTO_TEST_CASE(many_rules_stay_open_across_the_pieces_of_a_stream) {
  Strings patterns;
  for (const char* form :
       {"(?s)<{0}.*{0}>", "(?s)<{0}.*={0}.*{0}>", "<{0}[^!]*{0}>", R"((?s)<{0}\s*=.*\b{0}$)"}) {
    for (const char letter : "PQRS"s) patterns.push_back(fmt::format(fmt::runtime(form), letter));
  }
  for (uint64_t seed = 0; seed < (IsFullRun() ? 20 : 4); ++seed) {
    Generator generate(seed);
    flags = seed % 2 == 0 ? 0 : KILN_SCAN_UTF8;
    std::string text;
    for (int i = 0; i < 14; ++i) {
      const std::string letter = generate.Text(1, "PQRS");
      text += generate.Text(generate.Below(40'000), "ab ");
      text += generate.OneOf({"<" + letter, "<" + letter + " =", letter + ">", "=" + letter, "!"});
    }
    Compare(patterns, {text + " P"}, 80'000);
  }
}

BOOST_AUTO_TEST_CASE(a_finder_sees_every_kind_of_open_match_at_the_end_of_a_large_piece) {
  // Each can hold any text. The piece ends before, within and behind their leads, prefixes and
  // loops.
  const Strings patterns{R"((?s)\w{0,9}?<P=.*P>)", "(?s)[a-]*<P=.*?P>", "(?s)<P=(?:.*P>)?",
                         "(?s)a<P=.{3}(?:é.)*P>|<"};
  flags = KILN_SCAN_UTF8;
  const Scanner scanner(context.get(), patterns, flags);
  for (size_t before = 0; before < 32; ++before) {
    // A finder takes 16 KiB first, and then 32.
    const Strings texts{std::string((48 << 10) - before, ' ') + "aaaaaaaaaaaa<P=---é-é-é-é-P> "};
    Spans spans;
    const auto finder = detail::Create<UniqueScanFinder>(
        kiln_scan_finder_create, scanner.session.get(), AddSpans, &spans, nullptr);
    Check(kiln_scan_finder_write(finder.get(), texts[0].data(), texts[0].size(), nullptr));
    Check(kiln_scan_finder_finish(finder.get()));
    ExpectSame(spans, Re2Spans(patterns, texts, flags), patterns, texts);
  }
}

BOOST_AUTO_TEST_CASE(matches_from_many_segments_travel_together) {
  // Each start is in another phase of the loop, and only one fits the end.
  std::string text;
  for (int i = 0; i < 6; ++i) text += "BEGIN" + std::string(140'002, '-');
  Strings regions;
  for (size_t phase = 0; phase < 10; ++phase)
    regions.push_back(text + std::string(phase, '-') + "END");
  const Answers answers = Compare({"(?s)BEGIN(?:.{10})*END"}, regions, 700'000);
  BOOST_TEST(std::ranges::count(answers, "1") == 6);
}

BOOST_AUTO_TEST_CASE(hostile_text_ends) {
  // Each byte triggers a walk to the end: a quadratic engine would need hours.
  const std::string run(2'000'000, 'a');
  const Strings patterns{"a.*b", "b.*a{8}", "(a|aa)*a{70}c", "aaa[^b]*b$"};
  BOOST_TEST(Compare(patterns, {run, run + "b"}) == Answers({"0000", "1001"}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(scan_syntax)

BOOST_AUTO_TEST_CASE(random_punctuation_is_read_as_re2_reads_it) {
  const Strings tokens{"a",    "b",     "1",  "0",  ",",         "-",    "^",   "$",   "[",
                       "[",    "]",     "]",  "(",  ")",         ")",    "{",   "}",   "|",
                       "*",    "+",     "?",  ".",  ":",         "\\",   "\\",  "(?",  "i",
                       "s",    "{1,2}", "[:", ":]", "[:alpha:]", "\\Q",  "\\E", "\\x", "41",
                       "\\x{", "d",     "W",  "_",  "(?P<n>",    "\\101"};
  Generator generate(9);
  Strings accepted;
  for (int i = 0; i < 20'000; ++i) {
    std::string pattern;
    for (uint64_t n = 1 + generate.Below(7); n > 0; --n) pattern += generate.OneOf(tokens);
    bool ours = true;
    try {
      scan::Parse(pattern, scan::Encoding::kBytes);
    } catch (const scan::PatternError&) {
      ours = false;
    }
    if (ours != Re2Accepts(pattern))
      BOOST_ERROR(pattern << (ours ? " is accepted" : " is refused"));
    if (ours && Re2Accepts(pattern)) accepted.push_back(pattern);
  }
  accepted.resize(std::min<size_t>(accepted.size(), 3000));
  Strings texts(150);
  for (std::string& text : texts)
    text = generate.Text(generate.Below(7), "aabb10,-^[]{}:\\Adis_\n\1");
  ExpectSame(Scanner(Open("host").get(), accepted).Batch(texts), Re2(accepted, texts), accepted,
             texts);
}

BOOST_AUTO_TEST_CASE(the_reference_agrees_with_re2) {
  Generator generate(4);
  const Strings patterns = generate.Patterns(200);
  for (const std::string& text : generate.Texts(20, 30)) {
    std::string answer(patterns.size(), '0');
    const std::array bounds{0U, static_cast<uint32_t>(text.size())};
    for (const scan::Pair pair : scan::ScanByReference({.patterns = patterns}, text, bounds))
      answer[pair.rule] = '1';
    ExpectSame({answer}, Re2(patterns, {text}), patterns, {text});
  }
}

BOOST_AUTO_TEST_CASE(the_early_count_of_transitions_refuses_nothing_that_would_fit) {
  Generator generate(3, {"a", "bc", ".", "[ab]", "\\w"});
  for (const std::string& pattern : generate.Patterns(3000)) {
    // An assertion that never holds removes whole parts.
    if (pattern.find_first_of("^$AzB") != std::string::npos ||
        pattern.find("\\b") != std::string::npos)
      continue;
    const scan::Node parsed = scan::Parse(pattern, scan::Encoding::kBytes);
    BOOST_TEST(scan::SizeOf(parsed).transitions <=
                   scan::BuildAutomaton(parsed, scan::Encoding::kBytes).follow.edge_count(),
               pattern);
  }
}

BOOST_AUTO_TEST_CASE(every_named_class_has_re2s_bytes) {
  Strings patterns;
  for (const char* flags : {"", "(?i)"}) {
    for (const char* name : {"alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower",
                             "print", "punct", "space", "upper", "word", "xdigit"}) {
      for (const char* form : {"{}[[:{}:]]", "{}[[:^{}:]]", "{}[^[:{}:]]"})
        patterns.push_back(fmt::format(fmt::runtime(form), flags, name));
    }
    for (const char letter : "dswDSWafnrtvC0"s) patterns.push_back(flags + "\\"s + letter);
    patterns.push_back(flags + "[^k-n@]"s);
  }
  Strings bytes;
  for (int byte = 0; byte < 256; ++byte) bytes.emplace_back(1, static_cast<char>(byte));
  ExpectSame(Scanner(Open("host").get(), patterns).Batch(bytes), Re2(patterns, bytes), patterns,
             bytes);
}

BOOST_AUTO_TEST_SUITE_END()
