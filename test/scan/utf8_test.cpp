// UTF-8 mode, and Unicode classes in byte mode.
#include "scan/compile/rules.hpp"
#include "scan/generator.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Utf8Device : ScanDevice {
  Utf8Device() { flags = KILN_SCAN_UTF8; }

  // Whether the pattern occurs in each text.
  [[nodiscard]] std::string Occurs(const std::string& pattern, const Strings& texts) const {
    std::string answers;
    for (const std::string& answer : Scanner(context.get(), {pattern}, flags).Batch(texts))
      answers += answer;
    return answers;
  }
};

std::string Utf8Of(uint32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const uint32_t following = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  std::string text{static_cast<char>((0xff80U >> following) | (code >> (6 * following)))};
  for (uint32_t i = following; i > 0; --i)
    text += static_cast<char>(0x80 | ((code >> (6 * (i - 1))) & 0x3f));
  return text;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scan_utf8, Utf8Device)

BOOST_AUTO_TEST_CASE(random_patterns_on_mixed_and_broken_text) {
  size_t matches = 0;
  size_t pairs = 0;
  for (uint64_t seed = 0; seed < (IsFullRun() ? 200 : 12); ++seed) {
    Generator generate(seed, Utf8Atoms());
    const Strings patterns = generate.Patterns(1 + generate.Below(80));
    Strings texts(100);
    for (std::string& text : texts) text = MixedText(generate, generate.Below(16));
    for (const std::string& row : Compare(patterns, texts)) {
      matches += static_cast<size_t>(std::ranges::count(row, '1'));
      pairs += row.size();
    }
    texts.resize(8);
    Compare(patterns, texts, 5);
  }
  BOOST_TEST((matches > pairs / 20 && matches < pairs / 2));
}

BOOST_AUTO_TEST_CASE(characters_across_tiles_jobs_and_pieces) {
  Generator generate(1);
  Strings patterns;
  for (int remainder = 0; remainder < 7; ++remainder) {
    patterns.push_back(fmt::format("(?s)X(?:.{{7}})*.{{{}}}Z", remainder));
  }
  const Answers answers = Compare(patterns, {"X" + MixedText(generate, 150'000) + "Z"}, 50'000);
  BOOST_TEST(std::ranges::count(answers.front(), '1') == 1);
}

// Otherwise a stream in which such a loop stays open takes its NFA through every piece.
BOOST_AUTO_TEST_CASE(a_loop_over_any_character_can_be_parked) {
  for (const char* pattern : {"(?s)a.*b", R"(a[\s\S-]{64,}?b)", "(?s)a(.)+b"}) {
    const impl::scan::Tables tables =
        impl::scan::Compile({{pattern}, impl::scan::Encoding::kUtf8}).tables;
    const auto parking = ParkingPositions(tables.headers.front(), tables.nfa_words);
    BOOST_TEST(std::ranges::any_of(parking, std::identity()), pattern);
  }
}

BOOST_AUTO_TEST_CASE(gos_meaning) {
  BOOST_TEST(Occurs("a[^b]{3,}z", {"a€€z", "a€€€z", "a€\xe2\x82z", "a€€€€bz", "a€€€€€z"}) ==
             "01101");
  BOOST_TEST(Occurs("^a.{2}z$", {"aя€z", "aяz", "a\xff\x80z", "a\xe2\x82z", "a€z"}) == "10110");
  BOOST_TEST(Occurs(R"(cl\xe9=)", {"clé=", "cl\xe9="}) == "10");
  BOOST_TEST(Occurs("(?i)^[а-я]+ key$", {"КЛЮЧ KEY", "ключ \u212aey", "kluč key"}) == "110");
  BOOST_TEST(Occurs(R"(\B)", {"aéa", "aééa"}) == "01");
  // A region's edge cuts a character into stray bytes.
  BOOST_TEST(Occurs(R"(^\x{fffd}$)", {"\xc3", "\xa9"}) == "11");
}

BOOST_AUTO_TEST_CASE(byte_mode_takes_unicode_classes_as_whole_characters) {
  flags = 0;
  BOOST_TEST(Occurs(R"(^a[\s\p{Z}]z$)", {"a z", "a\u00a0z", "a\u3000z", "a\xa0z", "aéz"}) ==
             "11100");
  BOOST_TEST(Occurs(R"(^[^\pL1]$)", {"2", "€", "1", "я", "\xff"}) == "11000");
  BOOST_TEST(Occurs(R"(^\PL.$)", {"€\xff", "€€"}) == "10");
  BOOST_TEST(Occurs("^(?u:.)(?-u:.)$", {"€!", "!€", "\xff!"}) == "100");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(scan_unicode_tables)

BOOST_AUTO_TEST_CASE(classes_and_cases_are_re2s) {
  Strings patterns;
  for (const char* members :
       {R"(\pL)", R"(\p{Lu})", R"(\PN)", R"(\p{^Greek})", R"(\pC)", R"(\pZ)", R"(\p{Han})",
        R"(\p{Any})", "[ǅ-ǰ]", "σ", "ß", "[^k]", R"(\W)", R"([\x{7ff}-\x{10001}])"}) {
    patterns.insert(patterns.end(),
                    {fmt::format("^{}$", members), fmt::format("(?i)^{}$", members)});
  }
  // Blocks that no recent version of Unicode has changed, and the ends of each length.
  Strings texts;
  for (const auto& [first, last] :
       std::to_array<std::pair<uint32_t, uint32_t>>({{0, 0x19a},
                                                     {0x1c4, 0x1f5},
                                                     {0x391, 0x3a9},
                                                     {0x3b1, 0x4ff},
                                                     {0x7ff, 0x801},
                                                     {0x1e9e, 0x1e9e},
                                                     {0x2000, 0x2030},
                                                     {0x2126, 0x212b},
                                                     {0x4e00, 0x4e10},
                                                     {0xd7ff, 0xd7ff},
                                                     {0xe000, 0xe000},
                                                     {0xfffd, 0x10002},
                                                     {0x10400, 0x1044f},
                                                     {0x10fffd, 0x10ffff}})) {
    for (uint32_t code = first; code <= last; ++code) texts.push_back(Utf8Of(code));
  }
  ExpectSame(Scanner(Open("host").get(), patterns, KILN_SCAN_UTF8).Batch(texts),
             Re2(patterns, texts, KILN_SCAN_UTF8), patterns, texts);
}

BOOST_AUTO_TEST_SUITE_END()
