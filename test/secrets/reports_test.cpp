// What kiln-secrets prints, and the earlier findings that it hides.
#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_FIXTURE_TEST_SUITE(secrets_reports, SecretsTree)

BOOST_AUTO_TEST_CASE(the_status_suits_a_hook) {
  WriteFile("in/a", "nothing");
  const Exit clean = Scan();
  BOOST_TEST((clean.status == 0 && clean.out.empty()));
  BOOST_TEST(Contains(clean.err, "no findings in 7 B of 1 file"));
  BOOST_TEST(Scan({"--format=json", "in"}).out == "[]\n");
  WriteFile("in/a", "tok_aaaa1111");
  BOOST_TEST(Scan().status == 1);
  for (const char* mistake :
       {"--format=xml", "--jsno", "", "--provider=9", "--baseline=absent", "-iabsent"}) {
    BOOST_TEST(Scan({mistake, "in"}).status == 2, mistake);
  }
}

BOOST_AUTO_TEST_CASE(json_has_gitleaks_fields) {
  WriteFile(
      "rules.toml",
      "[[rules]]\nid = 'k'\ndescription = 'A key'\ntags = ['t']\nregex = 'key:\\s+(\\w+)\\n?'");
  WriteFile("in/a", "first\né key:\n  abcd\n");
  BOOST_TEST(Report() == ParseJson(R"([{
      "RuleID": "k", "Description": "A key", "StartLine": 2, "EndLine": 3, "StartColumn": 4, "EndColumn": 6,
      "Match": "key:\n  abcd", "Secret": "abcd", "File": "in/a", "SymlinkFile": "", "Commit": "",
      "Entropy": 2, "Author": "", "Email": "", "Date": "", "Message": "", "Tags": ["t"],
      "Fingerprint": "in/a:k:2"}])"));
}

BOOST_AUTO_TEST_CASE(sarif_counts_characters_and_escapes_its_uris) {
  WriteFile("in/a b:[é]", "é tok_aaaa1111");
  const auto sarif = ParseJson(Scan({"--format=sarif", "in"}).out);
  BOOST_TEST(sarif["version"] == "2.1.0");
  const Json& run = sarif["runs"][0];
  BOOST_TEST(run["tool"]["driver"]["rules"][0]["id"] == "token");
  BOOST_TEST(run["invocations"][0]["executionSuccessful"] == true);
  BOOST_TEST(run["results"][0]["ruleId"] == "token");
  BOOST_TEST(run["results"][0]["message"]["text"] == "token found a secret in in/a b:\\[é\\].");
  BOOST_TEST(run["results"][0]["locations"][0]["physicalLocation"] == ParseJson(R"({
      "artifactLocation": {"uri": "in/a%20b%3A%5B%C3%A9%5D"},
      "region": {"startLine": 1, "startColumn": 3, "endLine": 1, "endColumn": 15, "snippet": {"text": "REDACTED"}}})"));
  const auto failed = ParseJson(Scan({"--format=sarif", "absent"}).out);
  BOOST_TEST(failed["runs"][0]["invocations"][0]["executionSuccessful"] == false);
}

BOOST_AUTO_TEST_CASE(no_report_shows_a_secret_unless_asked) {
  WriteFile("rules.toml", kTokenRule + R"([[rules]]
      id = "command"
      regex = 'get .* -p (\w+) \w+'
      [[rules]]
      id = "group-is-the-name"
      regex = 'zz(cc) = \w+;')");
  WriteFile("in/a", "get tok_aaaaaaaa u:dddd4444 -p bbbbbbbb more\nzzcc = cccccc;");
  BOOST_TEST(Scan().out ==
             "in/a:1:1: command: get REDACTED u:REDACTED -p REDACTED\nin/a:1:5: token: REDACTED\n"
             "in/a:2:1: group-is-the-name: zzREDACTED;\n");
  for (const char* format : {"text", "json", "sarif"}) {
    const Exit hidden = Scan({"--format", format, "in"});
    const Exit shown = Scan({"--format", format, "--show-secrets", "in"});
    for (const char* secret : {"aaaaaaaa", "bbbbbbbb", "cccccc", "dddd4444"}) {
      BOOST_TEST(!Contains(hidden.out + hidden.err, secret));
      BOOST_TEST(Contains(shown.out, secret));
    }
  }
}

BOOST_AUTO_TEST_CASE(users_text_stays_text_and_only_a_terminal_gets_colour) {
  WriteFile("rules.toml", "[[rules]]\nid = \"k\\u001b[2J\"\nregex = '.*key=(\\w+)'");
  WriteFile("in/\x1b[2J", std::string(100, 'x') + "\x1b[2Jkey=abc");
  BOOST_TEST(Scan().out ==
             "in/\\x1b[2J:1:1: k\\x1b[2J: ..." + std::string(52, 'x') + "\\x1b[2Jkey=REDACTED\n");
  BOOST_TEST(!Contains(Scan({"--format=json", "in"}).out, "\x1b"));

  const auto on_terminal = [](const Words& environment) {
    const std::string command =
        fmt::format("'{}' --config rules.toml in", ToolPath("kiln-secrets"));
    return Run("script", {"-qc", command, "/dev/null"}, Isolated() + environment).out;
  };
  BOOST_TEST(Contains(on_terminal({"TERM=xterm"}), "key=\x1b[31mREDACTED\x1b[0m"));
  BOOST_TEST(Contains(on_terminal({"TERM=xterm", "NO_COLOR=1"}), "key=REDACTED"));
}

BOOST_AUTO_TEST_CASE(ignore_files_hide_their_fingerprints) {
  WriteFile("in/a", "tok_aaaa1111\ntok_bbbb2222\ntok_cccc3333\n");
  WriteFile("in/b.key", "text");
  WriteFile("rules.toml", kTokenRule + "[[rules]]\nid = 'file'\npath = 'key$'");
  WriteFile(".gitleaksignore", "\xef\xbb\xbf in\\a:token:1 \r\n\r\n# in/a:token:3\r\nin/*\r\n");
  WriteFile("in/.gitleaksignore", "in/a:token:2\nin/b.key:file:0");
  WriteFile("chosen", "in/a:token:3");
  BOOST_TEST(Found() == "in/a:token:3 tok_cccc3333\n");
  BOOST_TEST(Found({"-i", "chosen", "in"}) == "in/a:token:1 tok_aaaa1111\n");
  const std::string said = Scan().err;
  BOOST_TEST(Contains(said, ".gitleaksignore:4: this does not look like a fingerprint"));
  BOOST_TEST(Contains(said, "3 known findings hidden"));
}

BOOST_AUTO_TEST_CASE(a_baseline_hides_the_findings_that_have_not_changed) {
  WriteFile("in/a\xff", "tok_aaaa1111\n tok_bbbb2222\n");
  const Words arguments{"--baseline", "in/baseline.json", "in"};
  WriteFile("in/baseline.json", Scan({"--format=json", "in"}).out);
  BOOST_TEST(Found(arguments).empty());

  // As gitleaks writes it, with the columns of later lines one too high.
  Json report = Report({"in/a\xff"});
  report[1]["StartColumn"] = 3;
  report[1]["EndColumn"] = 14;
  WriteFile("in/baseline.json", report.dump());
  BOOST_TEST(Found(arguments).empty());
  WriteFile("in/a\xff", "tok_cccc3333\n tok_bbbb2222\n tok_bbbb2222");
  BOOST_TEST(Found(arguments) ==
             "in/a\ufffd:token:1 tok_cccc3333\nin/a\ufffd:token:3 tok_bbbb2222\n");

  for (const char* damaged : {"", "{}", "[{}]", "[1]", R"([{"Secret": "tok_aaaa1111)"}) {
    WriteFile("in/baseline.json", damaged);
    const Exit exit = Scan(arguments);
    BOOST_TEST(exit.status == 2);
    BOOST_TEST(Contains(exit.err, "a baseline is a report from --format json"));
    BOOST_TEST(!Contains(exit.err, "aaaa1111"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
