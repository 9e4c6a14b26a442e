// What kiln-secrets reads: folders, standard input and large files.
#include <sys/stat.h>

#include <fstream>

#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_FIXTURE_TEST_SUITE(secrets_files, SecretsTree)

BOOST_AUTO_TEST_CASE(whatever_is_left_out_is_counted) {
  WriteFile("in/a.db", std::string("SQLite format 3\0 tok_aaaa1111", 29));
  WriteFile("in/b.exe", std::string("MZ\0 tok_bbbb2222", 16));
  WriteFile("in/c.txt", "MZ tok_cccc3333");
  WriteFile("in/d.large", "tok_dddd4444" + std::string(1'000'000, ' '));
  WriteFile("in/e.toml", kTokenRule + "# tok_eeee5555");
  WriteFile("in/f.psd", "version https://git-lfs.github.com/spec/v1\n");
  fs::create_symlink("../target", "in/link");
  WriteFile("target", "tok_ffff6666");
  BOOST_TEST(mkfifo("in/pipe", 0600) == 0);
  const Words arguments{"--config", "./in/e.toml", "--max-target-megabytes=1", "in"};
  const Exit exit = Bare(arguments);
  BOOST_TEST(exit.out == "in/a.db:1:18: token: REDACTED\nin/c.txt:1:4: token: REDACTED\n");
  BOOST_TEST(Contains(exit.err, "2 findings in 87 B of 3 files"));
  BOOST_TEST(
      Contains(exit.err,
               "by the rules of ./in/e.toml; 1 file skipped as the config, baseline or report; "
               "1 binary file skipped; 1 link skipped; 1 special file skipped; 1 LFS file not "
               "fetched; 1 file past the size limit skipped\n"));
  const Json run =
      ParseJson(Bare(arguments + Words{"-f", "sarif"}).out)["runs"][0]["invocations"][0];
  BOOST_TEST(run["properties"] == ParseJson(R"({"rules": "the rules of ./in/e.toml", "leftOut": {
      "own_files": 1, "binary_files": 1, "links": 1, "special_files": 1, "lfs_files": 1, "size_limit": 1}})"));
  BOOST_TEST(run["toolExecutionNotifications"][3]["message"]["text"] == "1 link skipped");

  BOOST_TEST(Found({"in/b.exe"}) == "in/b.exe:token:1 tok_bbbb2222\n");
  const Json linked = Report({"--follow-symlinks", "in"}).back();
  BOOST_TEST((linked["File"] == "target" && linked["SymlinkFile"] == "in/link"));
}

BOOST_AUTO_TEST_CASE(an_allowed_path_is_not_read_and_an_unreadable_one_is_an_error) {
  WriteFile("in/a", "tok_aaaa1111");
  WriteFile("in/vendor/deep/b", "tok_bbbb2222");
  WriteFile("rules.toml", kTokenRule + "[allowlist]\npaths = ['/vendor$', '/mem$', '^\\.']");
  BOOST_TEST(Found({"/proc/self/mem", "."}) == "in/a:token:1 tok_aaaa1111\n");
  const Exit exit = Scan({"--format=json", "missing", "in"});
  BOOST_TEST(exit.status == 2);
  BOOST_TEST(ParseJson(exit.out).size() == 1U);
  BOOST_TEST(Contains(exit.err, "error: missing: No such file"));
}

BOOST_AUTO_TEST_CASE(standard_input_is_read_only_when_asked_for) {
  WriteFile("in/a", "tok_aaaa1111");
  BOOST_TEST(Scan({"-"}, "\n tok_bbbb2222").out == "-:2:2: token: REDACTED\n");
  BOOST_TEST(Report({"-"}, "tok_bbbb2222")[0]["Fingerprint"] == ":token:1");
  BOOST_TEST(Found({}) == "in/a:token:1 tok_aaaa1111\n");
  BOOST_TEST(Contains(Said({"-"}), "warning: there was nothing to scan"));
  BOOST_TEST(Contains(Scan({"-"}, "%PDF tok_bbbb2222").err, "1 finding in 17 B of standard input"));

  const Exit piped = Shell("echo rest | { \"$0\" -c rules.toml; echo $?; cat; }");
  BOOST_TEST(piped.out == "2\nrest\n");
  BOOST_TEST(
      Contains(piped.err, "something is piped in, and no path is given; write - to scan it"));
  BOOST_TEST(Shell("true | \"$0\" -c rules.toml").status == 1);
  BOOST_TEST(Shell("mkfifo idle; \"$0\" -c rules.toml <>idle").status == 2);
  BOOST_TEST(
      Contains(Shell("\"$0\" -c rules.toml --timeout 1 - <>idle").err, "took more than 1 s"));
}

BOOST_AUTO_TEST_CASE(a_byte_order_mark_changes_no_finding) {
  WriteFile("rules.toml", "[[rules]]\nid = 'k'\nregex = '(?m)^key=(\\w+)'");
  WriteFile("in/utf16", AsciiInUtf16("key=one\r\nkey=two"));
  WriteFile("in/utf8", "\xef\xbb\xbfkey=one\r\nkey=two");
  BOOST_TEST(Scan().out ==
             "in/utf16:1:1: k: key=REDACTED\nin/utf16:2:1: k: key=REDACTED\n"
             "in/utf8:1:1: k: key=REDACTED\nin/utf8:2:1: k: key=REDACTED\n");
}

BOOST_AUTO_TEST_CASE(a_large_text_is_one_fragment_wherever_it_comes_from) {
  WriteFile("rules.toml", kTokenRule + R"(keywords = ["the end"]
      [[rules]]
      id = "long"
      regex = '(?s)\A(BEGIN).*?END'
      [[rules]]
      id = "unclosed"
      regex = '(?s)<(\w).*?>'
      [[rules]]
      id = "last"
      regex = 'the end$')");
  // The second token lies across the end of the first batch.
  std::string text = "BEGIN <a> tok_aaaa1111 <b\n" + Repeated("0123456789abcde\n", 2 * kMiB / 16);
  text.resize((4 * kMiB) - 5, ' ');
  text += "tok_bbbb2222 END\ntok_cccc3333" + std::string(5 * kMiB, ' ') + "gitleaks:allow\nthe end";
  const auto expected = [](const std::string& path) {
    return fmt::format(
        "{0}:long:1 BEGIN\n{0}:unclosed:1 a\n{0}:token:1 tok_aaaa1111\n"
        "{0}:token:131074 tok_bbbb2222\n{0}:last:131076 the end\n",
        path);
  };
  WriteFile("in/a", "\xef\xbb\xbf" + text);
  WriteFile("in/b", AsciiInUtf16(text));
  BOOST_TEST(Found() == expected("in/a") + expected("in/b"));
  BOOST_TEST(Found({"-"}, text) == expected(""));
}

BOOST_AUTO_TEST_CASE(a_faulty_device_changes_nothing) {
  WriteFile("in/a", "tok_aaaa1111");
  const Exit exit = Bare({"-c", "rules.toml", "--provider=cpu", "in"},
                         Preloading("opencl") + Words{"SHIM_BREAKDOWN=2:0"});
  BOOST_TEST(exit.out == "in/a:1:1: token: REDACTED\n");
  BOOST_TEST(Contains(exit.err, "Going on with provider 1"));
}

BOOST_AUTO_TEST_CASE(a_keyword_may_lie_across_pieces) {
  WriteFile("in/a", std::string((4 * kMiB) - 3, ' ') + "keyword tok_aaaa1111");
  BOOST_TEST(FoundWith(kTokenRule + "keywords = ['keyword']") == "in/a:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(secrets_memory, SecretsTree)

BOOST_AUTO_TEST_CASE(ten_times_the_matches_on_one_line_take_no_more_memory) {
  WriteFile("rules.toml", R"(rules = [
      {id = "user", regex = 'user', skipReport = true},
      {id = "generic", regex = '=(\w+)'},
      {id = "unclosed", regex = '(?s)<.*?>'},
      {id = "token", regex = 'tok_\w+', required = [
          {id = "user"}, {id = "user", withinLines = 0, withinColumns = 50}]}]
      allowlist = {regexTarget = "line", regexes = ["absent"]})");
  const auto peak_bytes = [](size_t matches) {
    std::ofstream file("line");
    file << "<a> <b ";
    for (size_t i = 0; i < matches; ++i) file << fmt::format("user=tok_{:<90}", i);
    file.close();
    // A child's peak starts at its parent's, so this process must not hold the report.
    const Exit exit =
        Run("sh", {"-c", R"("$0" --config rules.toml line | wc -l)", ToolPath("kiln-secrets")},
            Isolated());
    BOOST_TEST(Trim(exit.out) == std::to_string(matches + 1));
    return exit.peak_bytes;
  };
  peak_bytes(100'000);  // A driver needs more while it compiles.
  const uint64_t small = peak_bytes(100'000);
  BOOST_TEST(peak_bytes(1'000'000) < small + (20 * kMiB));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(secrets_beside_a_card, SecretsTree)

BOOST_AUTO_TEST_CASE(a_little_text_starts_the_card_only_by_name) {
  const auto starts_card = [](const Words& more) {
    const Exit exit =
        Bare(Words{"--config", "rules.toml", "--format=json"} + more, WithCardThatLogs());
    BOOST_TEST(ParseJson(exit.out).size() == 1U);
    return static_cast<bool>(Contains(exit.err, " program "));
  };
  WriteFile("small", "tok_12345678");
  WriteFile("in_pieces", Repeated("some words\n", 500'000) + "tok_12345678");
  BOOST_TEST(!starts_card({"small"}));
  BOOST_TEST(!starts_card({"in_pieces"}));
  BOOST_TEST(starts_card({"--provider=0", "small"}));
}

BOOST_AUTO_TEST_SUITE_END()
