// Seeded patterns and texts, with RE2 as the oracle.
#include "runtime/context.hpp"
#include "scan/family.hpp"
#include "scan/limits.hpp"
#include "scan/scanning.hpp"
#include "scan/syntax/parser.hpp"
#include "scan/syntax/pattern_error.hpp"

using namespace kiln;
using namespace kiln::test;
using namespace std::string_literals;

namespace {

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  std::string OneOf(const Strings& choices) { return choices[Below(choices.size())]; }

  std::string Pattern(int depth) {
    static const Strings atoms{"a",
                               "a",
                               "b",
                               "b",
                               "c",
                               "ab",
                               "bca",
                               "A",
                               "_",
                               "0",
                               " ",
                               "-",
                               "\\n",
                               "\\x00",
                               "\\xff",
                               ".",
                               "\\C",
                               "\\w",
                               "\\W",
                               "\\d",
                               "\\s",
                               "\\S",
                               "[ab]",
                               "[^a]",
                               "[^\\w\\n]",
                               "[a-c_]",
                               "[[:upper:]]",
                               "[[:^alpha:]]",
                               "[^\\x00-\\xff]"};
    static const Strings assertions{"\\b", "\\b",  "\\B",  "^",    "$",    "\\A",
                                    "\\z", "(?i)", "(?m)", "(?s)", "(?-i)"};
    static const Strings repeats{"*",   "+",    "?",     "*?",     "+?", "{0}",
                                 "{2}", "{3,}", "{0,3}", "{2,5}?", "{9}"};
    std::string pattern;
    for (uint64_t items = depth == 0 ? 2 + Below(6) : Below(4); items > 0; --items) {
      const uint64_t kind = Below(10);
      if (kind < 2) {
        pattern += OneOf(assertions);
        continue;
      }
      if (kind < 4 && depth < 2) {
        pattern += OneOf({"(", "(?:", "(?i:", "(?ms:"}) + Pattern(depth + 1);
        while (Below(2) == 0) pattern += "|" + Pattern(depth + 1);
        pattern += ")";
      } else {
        pattern += OneOf(atoms);
      }
      if (Below(3) == 0) pattern += OneOf(repeats);
    }
    return pattern;
  }

  Strings Patterns(size_t count) {
    Strings patterns(count);
    for (std::string& pattern : patterns) pattern = Pattern(0);
    return patterns;
  }

  std::string Text(size_t size, const std::string& alphabet = "aaaabbbccAB_0 -\n\0\xff\v"s) {
    std::string text(size, ' ');
    for (char& c : text) c = alphabet[Below(alphabet.size())];
    return text;
  }

  Strings Texts(size_t count, size_t longest) {
    Strings texts(count);
    for (std::string& text : texts) text = Text(Below(Below(3) == 0 ? 4 : longest));
    return texts;
  }

 private:
  std::mt19937_64 random_;
};

struct ScanDevice {
  // As a batch, and as streams in pieces of up to `piece` bytes. Returns RE2's answers.
  Answers Compare(const Strings& patterns, const Strings& regions, size_t piece = 0) const {
    const Scanner scanner(context.get(), patterns);
    Answers expected = Re2(patterns, regions);
    ExpectSame(scanner.Batch(regions), expected, patterns, regions);
    if (piece != 0) ExpectSame(scanner.Streams(regions, piece), expected, patterns, regions);
    return expected;
  }

  UniqueContext context = Open(VariantUnderTest());
};

}  // namespace

// Small enough for Oclgrind.
BOOST_FIXTURE_TEST_SUITE(scan_geometry, ScanDevice)

BOOST_AUTO_TEST_CASE(both_kernels_on_small_texts) {
  Generator generate(1);
  Compare(generate.Patterns(6), generate.Texts(6, 30), 20);
  // A second tile, a full queue, and a DFA that gives up.
  Compare({"xy.*q.{20}z", "a[^b]", "end$"},
          {"xy" + std::string(50, 'q') + "z", std::string(2500, 'a'),
           std::string(30'215, '-') + "end"});
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(scan_known_answers, ScanDevice)

BOOST_AUTO_TEST_CASE(self_test) {
  BOOST_CHECK_NO_THROW(TestThoroughly(*context->shared, scan::kFamily));
}

BOOST_AUTO_TEST_CASE(the_classic_traps) {
  const std::string gap(1'000'000, '.');
  const std::string between(73, 'x');
  const Answers answers =
      Compare({R"(\bkey\b)", "a.*b", "x.{73}y", "^$", "", R"(c\sd)", "cd$"},
              {"_key key_", "-key\xff", "a" + gap + "b", "a" + gap + "\nb", "a", "b", "",
               "x" + between + "y", between + "y", "a\xff"s + "b", "a\0b"s, "c\vd cd\n", ""},
              300'000);
  BOOST_TEST(answers ==
             Answers({"0000100", "1000100", "0100100", "0000100", "0000100", "0000100", "0001100",
                      "0010100", "0000100", "0100100", "0100100", "0000100", "0001100"}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(scan_differential, ScanDevice)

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

BOOST_AUTO_TEST_CASE(a_large_set_is_sharded) {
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
      scan::Parse(pattern);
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
