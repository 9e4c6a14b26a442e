// Secrets in base64, hex and escapes.
#include <sodium.h>

#include <random>

#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

std::string InBase64(std::string_view text, int variant = sodium_base64_VARIANT_ORIGINAL) {
  std::string digits(sodium_base64_encoded_len(text.size(), variant), '\0');
  return sodium_bin2base64(digits.data(), digits.size(), AsBytes(text).data(), text.size(),
                           variant);
}

std::string EachByteAs(fmt::format_string<unsigned> format, std::string_view text) {
  std::string encoded;
  for (const uint8_t byte : text) encoded += fmt::format(format, unsigned{byte});
  return encoded;
}

const std::vector<std::function<std::string(std::string_view)>> kEncoders{
    [](std::string_view text) { return InBase64(text); },
    [](std::string_view text) { return InBase64(text, sodium_base64_VARIANT_URLSAFE_NO_PADDING); },
    [](std::string_view text) { return EachByteAs("{:02x}", text); },
    [](std::string_view text) { return EachByteAs("%{:02X}", text); },
    [](std::string_view text) { return EachByteAs("\\u{:04x}", text); },
    [](std::string_view text) { return EachByteAs("U+{:04X} ", text); },
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(secrets_decoding, SecretsTree)

BOOST_AUTO_TEST_CASE(a_finding_is_placed_at_its_encoded_text_and_tagged) {
  WriteFile("in/a",
            "one\né: " + InBase64("user:tok_aaaa1111") + " two\n/?q=%C3%A9&t%3Dtok%5Fbbbb2222&x\n");
  const Json report = Report();
  BOOST_TEST_REQUIRE(report.size() == 2U);
  const auto place = [](const Json& finding) {
    return Json{finding["StartLine"], finding["StartColumn"], finding["EndColumn"], finding["Tags"]}
        .dump();
  };
  BOOST_TEST(place(report[0]) == R"([2,5,28,["decoded:base64","decode-depth:1"]])");
  BOOST_TEST(place(report[1]) == R"([3,16,29,["decoded:percent","decode-depth:1"]])");
  BOOST_TEST(Contains(Scan().out, "in/a:2:5: token: REDACTED (decoded from base64)\n"));
  BOOST_TEST(Found({"--max-decode-depth=0", "in"}).empty());
}

BOOST_AUTO_TEST_CASE(any_encodings_may_nest) {
  std::mt19937 random(11);
  std::string text;
  std::string expected;
  for (int line = 1; line <= 300; ++line) {
    const std::string token = fmt::format("tok_{:08x}", random());
    std::string part = token;
    for (uint64_t depth = 1 + (random() % 3); depth != 0; --depth) {
      part = kEncoders[random() % kEncoders.size()](
          fmt::format("say?> {}{}", part, std::string(1 + (random() % 3), '.')));
    }
    text += fmt::format("{}{};\n", std::string(random() % 3, ' '), part);
    expected += fmt::format("in/a:token:{} {}\n", line, token);
  }
  WriteFile("in/a", text);
  BOOST_TEST(Found() == expected);
}

BOOST_AUTO_TEST_CASE(wrapped_base64_is_one_text) {
  for (const auto& [width, gap] :
       {std::pair<size_t, std::string>(76, "\n"), {64, "\r\n    "}, {60, "\\n"}}) {
    std::string expected;
    for (size_t before = 10; before < 130; ++before) {
      const std::string digits = InBase64(std::string(before, '.') + " tok_aaaa1111");
      std::string text = digits.substr(0, width);
      for (size_t at = width; at < digits.size(); at += width)
        text += gap + digits.substr(at, width);
      WriteFile(fmt::format("in/{:03}", before), text);
      expected += fmt::format("in/{:03} ", before);
    }
    std::string found;
    for (const Json& finding : Report()) found += finding.value("File", "") + " ";
    BOOST_TEST(found == expected, width);
  }
  // As in gitleaks, a secret that is found with the breaks in it keeps them, and it is found once.
  const std::string digits = InBase64("<" + std::string(70, 'k') + ">");
  BOOST_TEST(Found({"-"}, "\"x\\n" + InBase64("user:tok_aaaa1111")) == ":token:1 tok_aaaa1111\n");
  WriteFile("rules.toml", "[[rules]]\nid = 'k'\nregex = '<[^>]*>'");
  BOOST_TEST(Found({"-"}, digits.substr(0, 76) + "\n" + digits.substr(76)) ==
             ":k:1 <" + std::string(56, 'k') + "\n" + std::string(14, 'k') + ">\n");
}

BOOST_AUTO_TEST_CASE(the_depth_has_a_limit_that_is_told) {
  std::string text = "user:tok_aaaa1111";
  for (int depth = 0; depth < 6; ++depth) text = InBase64(text);
  WriteFile("in/a", text);
  const Exit exit = Scan();
  BOOST_TEST((exit.out.empty() && Contains(exit.err, "1 text encoded past the depth limit")));
  BOOST_TEST(Report({"--max-decode-depth=6", "in"})[0]["Tags"][1] == "decode-depth:6");
}

BOOST_AUTO_TEST_CASE(a_match_may_join_plain_and_decoded_text) {
  WriteFile("in/a",
            "key = " + InBase64("open sesame now") + "\nkey = %22plain beside%22 an escape\n");
  BOOST_TEST(FoundWith("[[rules]]\nid = 'k'\nregex = 'key = (open \\w+)'\nkeywords = ['now']") ==
             "in/a:k:1 open sesame\n");
  BOOST_TEST(FoundWith("[[rules]]\nid = 'k'\nregex = 'beside'") == "in/a:k:2 beside\n");
}

BOOST_AUTO_TEST_CASE(the_marker_is_read_as_written_and_an_allowlist_as_decoded) {
  WriteFile("in/a", InBase64("tok_aaaa1111 gitleaks:allow") + "\n" + InBase64("user:tok_bbbb2222") +
                        " gitleaks:allow\n" + InBase64("sample tok_cccc3333") + "\n" +
                        InBase64("\x80 binary tok_dddd4444"));
  BOOST_TEST(FoundWith(kTokenRule + "allowlist = {regexTarget = 'line', regexes = ['sample']}") ==
             "in/a:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(texts_that_share_most_lines_have_their_own_findings) {
  std::mt19937 random(2);
  std::vector<std::pair<std::string, std::string>> lines(60, {std::string(40, '.'), ""});
  std::string expected;
  for (int version = 10; version < 60; ++version) {
    const auto at = lines.begin() + static_cast<int>(random() % lines.size());
    const std::string token = fmt::format("tok_{:08x}", random());
    if (random() % 3 == 0) {
      lines.erase(at);
    } else {
      lines.insert(at, {kEncoders[random() % 5]("say " + token + " now"), token});
    }
    std::string text;
    for (size_t line = 0; line < lines.size(); ++line) {
      text += lines[line].first + "\n";
      if (!lines[line].second.empty())
        expected += fmt::format("in/{}:token:{} {}\n", version, line + 1, lines[line].second);
    }
    WriteFile(fmt::format("in/{}", version), text);
  }
  BOOST_TEST(Found() == expected);
}

BOOST_AUTO_TEST_CASE(a_large_text_is_decoded_whole) {
  const std::string inner =
      Repeated("a%20b ", 200'000) + InBase64("user:tok_aaaa1111") + Repeated(" ", 3 * kMiB);
  const std::string text = "x\n" + InBase64(inner + "tok_bbbb2222") + "\n tok%5Fcccc3333";
  WriteFile("in/a", text);
  const std::string expected =
      "{0}:token:2 tok_bbbb2222\n{0}:token:2 tok_aaaa1111\n{0}:token:3 tok_cccc3333\n";
  BOOST_TEST(Found() == fmt::format(fmt::runtime(expected), "in/a"));
  BOOST_TEST(Found({"-"}, text) == fmt::format(fmt::runtime(expected), ""));
}

BOOST_AUTO_TEST_SUITE_END()
