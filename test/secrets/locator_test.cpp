// The locator, in windows of a few bytes, against RE2 on the whole text.
#include <re2/re2.h>

#include <random>

#include "kiln_secrets/locate/locator.hpp"
#include "kiln_secrets/locate/rewrite.hpp"
#include "support/support.hpp"

namespace kiln::impl::tools::secrets {
namespace {

class RandomCases {
 public:
  std::string Pattern() {
    return Pick({"", "", "(?i)", "(?s)", "(?m)", "(?U)"}) + Pick({"", "", "\\w{0,3}?", ".{0,2}"}) +
           Choice(2);
  }

  // Each is one character to Go.
  std::vector<std::string> Characters() {
    std::vector<std::string> characters(random_() % 60);
    for (std::string& character : characters) {
      character = Pick({"a", "a", "a", "b", "b", "A", " ", "\n", "{", "|", "é", "€", "😀", "\xff",
                        "\xc3", "\ufffd"});
    }
    return characters;
  }

 private:
  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string Choice(int depth) {
    std::string pattern;
    for (size_t items = 1 + (random_() % 3); items > 0; --items) {
      if (depth > 0 && random_() % 4 == 0) {
        pattern += Pick({"(", "(?:", "(?i:"}) + Choice(depth - 1) + ")";
      } else {
        pattern += Pick({"a",    "b",       "a",        "é",         ".",
                         "\\w",  "\\S",     "[^a]",     "[]|a]",     "[[:alpha:]€]",
                         "\\pL", "\\p{So}", "\\x61",    "\\x{fffd}", "\\142",
                         "\\|",  "{",       "\\Qa|\\E", "^",         "$",
                         "\\b",  "\\B",     "\\A",      "\\z",       "\\n"});
      }
      pattern += Pick({"", "", "", "*", "+", "?", "*?", "+?", "{2}", "{1,3}", "{2,}?"});
    }
    return random_() % 4 == 0 ? pattern + "|" + Choice(depth) : pattern;
  }

  std::mt19937 random_{18};
};

// As Go's FindAll: "start+size" for each.
std::string AllByRe2(const std::string& pattern, const std::vector<std::string>& characters) {
  std::string valid;
  std::map<size_t, size_t> offsets{{0, 0}};  // From the valid text to the original.
  for (const std::string& character : characters) {
    const size_t original_end = offsets[valid.size()] + character.size();
    valid += kiln::impl::Utf8Length(character) != 0 ? character : "\ufffd";
    offsets[valid.size()] = original_end;
  }
  const RE2 regex(pattern, RE2::Quiet);
  std::string all;
  re2::StringPiece match;
  size_t last_end = std::string::npos;
  for (size_t at = 0;
       at <= valid.size() && regex.Match(valid, at, valid.size(), RE2::UNANCHORED, &match, 1);) {
    const auto start = static_cast<size_t>(match.data() - valid.data());
    const size_t end = start + match.size();
    at = match.empty() ? end + 1 : end;
    if (!offsets.contains(start) || (match.empty() && start == last_end)) continue;
    last_end = end;
    all += fmt::format("{}+{} ", offsets[start], offsets.at(end) - offsets[start]);
  }
  return all;
}

std::string AllByLocator(Locator&& locator, std::string_view text) {
  std::string all;
  while (const auto match = locator.Next()) {
    BOOST_TEST_REQUIRE(match->bytes == text.substr(match->start, match->bytes.size()));
    all += fmt::format("{}+{} ", match->start, match->bytes.size());
  }
  return all;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(secrets_locator)

BOOST_AUTO_TEST_CASE(windows_change_no_match) {
  RandomCases cases;
  for (int round = 0; round < (kiln::test::IsFullRun() ? 30'000 : 2'000); ++round) {
    const std::string pattern = cases.Pattern();
    const Regex regex = Regex::Parse(pattern);
    const std::vector<std::string> characters = cases.Characters();
    std::string text;
    for (const std::string& character : characters) text += character;
    const std::string expected = AllByRe2(pattern, characters);
    for (const size_t window : {8, 13, 1000}) {
      BOOST_TEST_INFO_SCOPE(pattern << " in " << kiln::impl::Quote(text) << ", windows of "
                                    << window);
      const std::string found = AllByLocator(Locator(regex, Text(text), {}, window), text);
      BOOST_TEST_REQUIRE(found == expected);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_loop_that_can_be_empty_prefers_the_same_match_in_a_window) {
  const std::string pattern = R"((?s)(?:a*?\S*?(?:\|*\S[^a]{2,}?|\w)*?){2,}?\B[[:alpha:]€]*)";
  const std::string text = "a|a{{a|{\n\n |{{{|a{a";
  std::vector<std::string> characters;
  for (const char character : text) characters.emplace_back(1, character);
  BOOST_TEST(AllByLocator(Locator(Regex::Parse(pattern), Text(text), {}, 8), text) ==
             AllByRe2(pattern, characters));
}

BOOST_AUTO_TEST_CASE(only_an_endless_repeat_of_what_can_be_empty_is_an_empty_loop) {
  for (const char* pattern : {"(a*)*", "(a|)+", "(?:|a){2,}", "x(a?b{0,2}\\b)*?", "((?i)a*?)+"}) {
    BOOST_TEST(HasEmptyLoop(pattern), pattern);
  }
  for (const char* pattern : {"a*", "(a+?)*", "(a*b)*", "(a|b*c)+", "(a*){1,5}", "a?[(]*"}) {
    BOOST_TEST(!HasEmptyLoop(pattern), pattern);
  }
}

BOOST_AUTO_TEST_CASE(an_attempt_that_cannot_end_well_is_not_followed) {
  const std::string text = "<a> <" + std::string(10'000, 'x');
  std::vector<uint64_t> asked;
  const auto occurs = [&](const Regex& /*regex*/, const Text& rest) {
    asked.push_back(rest.size());
    return false;
  };
  BOOST_TEST(AllByLocator(Locator(Regex::Parse("<.*?>"), Text(text), occurs, 8), text) == "0+3 ");
  BOOST_TEST(asked == std::vector<uint64_t>{10'002}, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace kiln::impl::tools::secrets
