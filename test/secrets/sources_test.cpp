// What kiln-secrets reads: folders, standard input, large files and git.
#include <sys/stat.h>

#include <fstream>

#include "core/sizes.hpp"
#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

std::string AsciiInUtf16(std::string_view text) {
  std::string bytes = "\xff\xfe";
  for (const char c : text) bytes += {c, '\0'};
  return bytes;
}

struct SecretsRepository : SecretsTree {
  SecretsRepository() {
    fs::create_directory("in");
    Git({"init", "--quiet", "--initial-branch=main"});
    Git({"config", "user.name", "Ünï Tester"});
    Git({"config", "user.email", "tester@example.org"});
  }

  static std::string Git(const Words& arguments) {
    // git lists commits by this date.
    static uint64_t seconds = 1'700'000'000;
    ++seconds;
    const std::string date = fmt::format("GIT_COMMITTER_DATE={} +0000", seconds);
    const Exit exit = Run("git", Words{"-C", "in", "-c", "diff.orderFile=/dev/null"} + arguments,
                          Isolated() + Words{date});
    BOOST_TEST_REQUIRE(exit.status == 0, exit.err);
    return std::string(Trim(exit.out));
  }

  // Returns the hash.
  static std::string Commit(const std::string& message = "A change") {
    Git({"add", "--all"});
    Git({"commit", "--quiet", "--date=2024-03-01T12:00:00+02:00", "--message", message});
    return Git({"rev-parse", "HEAD"});
  }

  static std::string Staged() {
    Git({"add", "--all"});
    return Found({"--staged", "in"});
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(secrets_files, SecretsTree)

BOOST_AUTO_TEST_CASE(links_archives_and_the_config_are_skipped) {
  WriteFile("in/a.zip", "PK\x03\x04 tok_aaaa1111");
  WriteFile("in/b.exe", std::string("MZ\0 tok_bbbb2222", 16));
  WriteFile("in/c.txt", "MZ tok_cccc3333");
  WriteFile("in/d.raw", std::string("\0\1 tok_dddd4444", 15));
  WriteFile("in/e.toml", kTokenRule + "# tok_eeee5555");
  fs::create_symlink("c.txt", "in/link");
  BOOST_TEST(mkfifo("in/pipe", 0600) == 0);
  const Exit exit = Bare({"--config", (root / "in/e.toml").string(), "in"});
  BOOST_TEST(exit.out == "in/c.txt:1:4: token: REDACTED\nin/d.raw:1:4: token: REDACTED\n");
  BOOST_TEST(Contains(exit.err, "2 findings in 30 B of 2 files"));
  BOOST_TEST(Contains(exit.err, "2 binary files skipped"));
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

BOOST_AUTO_TEST_CASE(without_a_path_it_scans_what_is_piped_in_or_else_the_folder) {
  WriteFile("in/a", "tok_aaaa1111");
  BOOST_TEST(Scan({}, "\n tok_bbbb2222").out == "-:2:2: token: REDACTED\n");
  BOOST_TEST(Report({"-"}, "tok_bbbb2222")[0]["Fingerprint"] == ":token:1");
  BOOST_TEST(Found({}) == "in/a:token:1 tok_aaaa1111\n");
  BOOST_TEST(Contains(Scan({"-"}).err, "warning: there was nothing to scan"));
  BOOST_TEST(Contains(Scan({}, "%PDF tok_bbbb2222").err, "1 finding in 17 B of standard input"));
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

BOOST_FIXTURE_TEST_SUITE(secrets_git, SecretsRepository)

BOOST_AUTO_TEST_CASE(only_staged_lines_count) {
  WriteFile("in/a", "tok_aaaa1111\none\ntwo\n");
  BOOST_TEST(Staged() == "a:token:1 tok_aaaa1111\n");
  WriteFile("in/deleted", "tok_dddd4444\n");
  Commit();
  BOOST_TEST(Scan({"--staged", "in"}).status == 0);

  fs::remove("in/deleted");
  WriteFile("in/a", "tok_aaaa1111\n++ b/other\n@@ -1 +9 @@\ntwo\ndiff\ntok_bbbb2222");
  WriteFile("in/binary", std::string("\0\ntok_cccc3333\n", 15));
  WriteFile("in/utf16", AsciiInUtf16("\ntok_eeee5555\n"));
  const std::string expected = "a:token:6 tok_bbbb2222\nutf16:token:2 tok_eeee5555\n";
  BOOST_TEST(Staged() == expected);
  WriteFile("in/a", "tok_ffff6666");
  BOOST_TEST(Found({"--staged", "in"}) == expected);
}

BOOST_AUTO_TEST_CASE(a_last_line_keeps_its_ending) {
  WriteFile("rules.toml", "[[rules]]\nid = 'end'\nregex = 'key$'");
  WriteFile("in/with", "key\n");
  WriteFile("in/without", "key");
  BOOST_TEST(Staged() == "without:end:1 key\n");
}

BOOST_AUTO_TEST_CASE(any_name_survives) {
  const Words names{" space ", "\"quote\\", "-", "b/b", "new\nline", "tab\t", "é", "\xff"};
  std::string expected;
  for (const std::string& name : names) {
    WriteFile("in/" + name, "tok_aaaa1111\n");
    expected += (name == "\xff" ? "\ufffd" : name) + ":token:1 tok_aaaa1111\n";
  }
  BOOST_TEST(Staged() == expected);
  Git({"config", "core.quotePath", "false"});
  BOOST_TEST(Staged() == expected);
}

BOOST_AUTO_TEST_CASE(the_users_settings_change_nothing) {
  const std::string lines = "tok_aaaa1111\n1\n2\n\n4\n5\n6\n7\n8\n9\n";
  WriteFile("in/old", lines);
  WriteFile("in/folder/other", "text\n");
  Commit();
  fs::remove("in/old");
  WriteFile("in/new", "tok_bbbb2222\n" + lines + "tok_cccc3333\n");
  const std::string added = "new:token:1 tok_bbbb2222\nnew:token:12 tok_cccc3333\n";
  BOOST_TEST(Staged() == added);

  std::ofstream("in/.git/config", std::ios::app) << R"(
      [color]
      ui = always
      [diff]
      noprefix = true
      mnemonicPrefix = true
      renames = false
      relative = true
      context = 9
      interHunkContext = 20
      suppressBlankEmpty = true
      external = false
      orderFile = absent
      [diff "hidden"]
      textconv = true
      binary = true
      [log]
      showRoot = false
      showSignature = true
      [format]
      pretty = oneline
      [i18n]
      logOutputEncoding = UTF-16)";
  WriteFile("in/.git/info/attributes", "* diff=hidden\n");
  BOOST_TEST(Found({"--staged", "in/folder"}) == added);
  const Exit with_context = Bare({"-c", "rules.toml", "--staged", "in"}, {"GIT_DIFF_OPTS=-u9"});
  BOOST_TEST(with_context.out == "new:1:1: token: REDACTED\nnew:12:1: token: REDACTED\n");
  Commit();
  BOOST_TEST(Found({"--git", "in"}) == added + "old:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(history_covers_all_branches_or_a_range) {
  WriteFile("in/a", "tok_aaaa1111\n");
  const std::string first =
      Commit("Add one\n\ndiff --git a/x b/x\n+++ b/x\n@@ -0,0 +1 @@\n+tok_eeee5555");
  Git({"checkout", "--quiet", "-b", "side"});
  WriteFile("in/a", "\ntok_bbbb2222\n");
  const std::string second = Commit();
  Git({"checkout", "--quiet", "main"});

  BOOST_TEST(Found({"--git", "in"}) == "a:token:2 tok_bbbb2222\na:token:1 tok_aaaa1111\n");
  BOOST_TEST(Found({"--git", "main..side", "in"}) == "a:token:2 tok_bbbb2222\n");
  const Json finding = Report({"--git=main", "in"}).at(0);
  BOOST_TEST(finding["Fingerprint"] == first + ":a:token:1");
  BOOST_TEST(finding["Author"] == "Ünï Tester");
  BOOST_TEST(finding["Email"] == "tester@example.org");
  BOOST_TEST(finding["Date"] == "2024-03-01T10:00:00Z");
  BOOST_TEST(finding.value("Message", "").starts_with("Add one\n\ndiff"));

  WriteFile("in/.gitleaksignore", second + ":a:token:2\n" + second + ":a:token:1\n");
  BOOST_TEST(Found({"--git", "in"}) == "a:token:1 tok_aaaa1111\n");
  WriteFile("in/.gitleaksignore", "a:token:1\n");
  BOOST_TEST(Found({"--git", "in"}) == "a:token:2 tok_bbbb2222\n");
  WriteFile("rules.toml", kTokenRule + "[allowlist]\ncommits = ['" + second + "']");
  BOOST_TEST(Found({"--git", "in"}).empty());
}

BOOST_AUTO_TEST_CASE(no_commit_is_hidden_in_silence) {
  WriteFile("in/a", "tok_aaaa1111\n");
  Commit();
  WriteFile("in/a", "text\n");
  Commit();
  Git({"clone", "--quiet", "--depth=1", "file://" + (root / "in").string(), "../shallow"});
  BOOST_TEST(Contains(Scan({"--git", "shallow"}).err, "warning: this is a shallow clone"));
  BOOST_TEST(
      Contains(Scan({"--git", "HEAD..HEAD", "in"}).err, "warning: there was nothing to scan"));
  Git({"replace", "--graft", "HEAD"});
  BOOST_TEST(Found({"--git", "HEAD", "in"}) == "a:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(a_path_is_found_once_in_a_change) {
  WriteFile("rules.toml", "[[rules]]\nid = 'file'\npath = 'key$'");
  WriteFile("in/a.key", "1\n2\n3\n");
  Commit();
  WriteFile("in/a.key", "0\n1\n2\n3\n4\n");
  BOOST_TEST(Staged() == "a.key:file:1 \n");
}

BOOST_AUTO_TEST_CASE(a_message_shows_none_of_its_commits_secrets) {
  WriteFile("in/a", "tok_aaaaaaaa\n");
  WriteFile("in/b", "tok_bbbbbbbb\n");
  Commit("Use tok_aaaaaaaa and tok_bbbbbbbb, not tok_cccc3333");
  for (const auto& finding : ParseJson(Scan({"--format=json", "--git", "in"}).out)) {
    BOOST_TEST(finding["Message"] == "Use REDACTED and REDACTED, not tok_REDACTED");
  }
}

BOOST_AUTO_TEST_CASE(gits_failure_is_never_a_clean_scan) {
  WriteFile("in/a", "text\n");
  Commit();
  fs::create_directory("outside");
  BOOST_TEST(Scan({"--git", "absent..HEAD", "in"}).status == 2);
  BOOST_TEST(Contains(Scan({"--git=--output=written", "in"}).err, "is no range"));
  BOOST_TEST(Scan({"--git", "--staged", "in"}).status == 2);
  const Words staged{"-c", "rules.toml", "--provider=host", "--staged", "outside"};
  BOOST_TEST(Contains(Bare(staged, {"GIT_CEILING_DIRECTORIES=" + root.string()}).err,
                      "no repository in 'outside'"));
  BOOST_TEST(Contains(Bare(staged, {"PATH=" + root.string()}).err, "cannot run git"));
}

BOOST_AUTO_TEST_CASE(as_a_hook_it_stops_a_commit) {
  WriteFile("in/.gitleaks.toml", kTokenRule + "# tok_eeee5555");
  WriteFile("in/.git/hooks/pre-commit",
            fmt::format("#!/bin/sh\nexec '{}' --staged\n", ToolPath("kiln-secrets")));
  fs::permissions("in/.git/hooks/pre-commit", fs::perms::owner_all);
  WriteFile("in/a", "text\n");
  Commit();
  WriteFile("in/a", "text\ntok_aaaa1111\n");
  const Exit refused = Run("git", {"-C", "in", "commit", "--all", "--message=Leak"}, Isolated());
  BOOST_TEST(refused.status == 1);
  BOOST_TEST(Contains(refused.err, "a:2:1: token: REDACTED"));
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
