// What kiln-secrets prints.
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
             "in/a:1:1: command: get ... -p REDACTED\nin/a:1:5: token: REDACTED\n"
             "in/a:2:1: group-is-the-name: zzREDACTED\n");
  for (const char* format : {"text", "json", "csv", "junit", "sarif"}) {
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
  BOOST_TEST(Scan({"--show-secrets", "in"}).out ==
             "in/\\x1b[2J:1:1: k\\x1b[2J: ..." + std::string(52, 'x') + "\\x1b[2Jkey=abc\n");
  BOOST_TEST(!Contains(Scan({"--format=json", "in"}).out, "\x1b"));

  WriteFile("in/\x1b[2J", "key=abc");
  const auto on_terminal = [](const Words& environment) {
    const std::string command =
        fmt::format("'{}' --config rules.toml in", ToolPath("kiln-secrets"));
    return Run("script", {"-qc", command, "/dev/null"}, Isolated() + environment).out;
  };
  BOOST_TEST(Contains(on_terminal({"TERM=xterm"}), "key=\x1b[31mREDACTED\x1b[0m"));
  BOOST_TEST(Contains(on_terminal({"TERM=xterm", "NO_COLOR=1"}), "key=REDACTED"));
}

BOOST_AUTO_TEST_CASE(bidirectional_marks_and_markup_stay_text) {
  const std::string name =
      "=1+\"<&\xe2\x80"
      "\xae,\x01";
  WriteFile(name, "tok_aaaa1111");
  BOOST_TEST(Scan({name}).out == "=1+\"<&\\xe2\\x80\\xae,\\x01:1:1: token: REDACTED\n");
  BOOST_TEST(Scan({"-f", "csv", name}).out ==
             "RuleID,Commit,File,SymlinkFile,Secret,Match,StartLine,EndLine,StartColumn,EndColumn,"
             "Author,Message,Date,Email,Fingerprint,Tags\n"
             R"(token,,"'=1+""<&\xe2\x80\xae,\x01",,REDACTED,REDACTED,1,1,1,12,,,,,)"
             R"("'=1+""<&\xe2\x80\xae,\x01:token:1",)"
             "\n");
  const std::string junit = Scan({"-f", "junit", name, "absent"}).out;
  BOOST_TEST(Contains(junit, R"(tests="2" failures="1" errors="1")"));
  BOOST_TEST(Contains(junit, R"(file="=1+&#34;&#60;&#38;\xe2\x80\xae,\x01")"));
}

BOOST_AUTO_TEST_CASE(a_secret_that_only_a_name_holds_is_redacted) {
  WriteFile("in/tok_bbbb2222.log", "tok_aaaa1111");
  const Exit exit = Scan({"in", "tok_cccc3333"});
  BOOST_TEST(exit.out == "in/REDACTED.log:1:1: token: REDACTED\n");
  BOOST_TEST(Contains(exit.err, "error: REDACTED: No such file"));
}

BOOST_AUTO_TEST_CASE(a_match_shows_only_its_rules_own_words) {
  WriteFile("rules.toml", R"toml(rules = [
      {id = "curl", regex = 'curl .*Key: (\w+)'},
      {id = "pair", regex = '(?i)\S*(?:api|key|secret) = "(\w+)"'}])toml");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"curl bob:Summer-Rain@host -H Key: abc", "curl: curl ... Key: REDACTED"},
      {"curl -u bob:!?&*# -H Key: abc", "curl: curl ... Key: REDACTED"},
      {"API_KEY = \"abc\"", "pair: API_KEY = \"REDACTED\""},
      {"hunter_apiKey = \"abc\"", "pair: ..._apiKey = \"REDACTED\""},
      {"secret = \"secret\"", "pair: REDACTED = \"REDACTED\""},
  };
  for (const auto& [text, shown] : cases)
    BOOST_TEST(Scan({"-"}, text).out == "-:1:1: " + shown + "\n");
}

BOOST_AUTO_TEST_CASE(githubs_fingerprint_follows_a_secret_and_gives_no_password_away) {
  WriteFile("rules.toml", "[[rules]]\nid = 'k'\nregex = 'key=(\\w+)'");
  const auto print_of = [](const std::string& text, size_t index = 0) {
    return ParseJson(Scan({"-f", "sarif", "-"}, text)
                         .out)["runs"][0]["results"][index]["partialFingerprints"]
        .value("primaryLocationLineHash", "");
  };
  const std::string token = "key=0A1b2C3d4E5f6G7h8I9j0K\n";
  BOOST_TEST(print_of(token) == print_of("moved\n" + token));
  BOOST_TEST(print_of(token) != print_of("key=9A1b2C3d4E5f6G7h8I9j0K"));
  BOOST_TEST(print_of(token) != print_of(token + token, 1));
  BOOST_TEST(print_of("key=hunter2") == print_of("key=letmein"));
}

BOOST_AUTO_TEST_CASE(a_report_may_go_to_a_file) {
  WriteFile("in/a", "tok_aaaa1111");
  for (const auto& [name, start] :
       {std::pair("r.json", "[\n {\"RuleID"), {"r.CSV", "RuleID,"}, {"r.sarif", "{\"$schema"}}) {
    BOOST_TEST(Scan({"dir", "-r", name, "in"}).out.empty());
    BOOST_TEST(ReadFile(name).starts_with(start));
  }
  const Exit exit =
      Scan({"-v", "--redact=0", "--exit-code=0", "-l", "error", "-r", "in/r.json", "in"});
  BOOST_TEST((exit.status == 0 && exit.err.empty()));
  BOOST_TEST(exit.out == "in/a:1:1: token: tok_aaaa1111\n");

  const std::string report = ReadFile("in/r.json");
  const std::vector<std::pair<Words, std::string>> refusals{
      {{"-r", "in/r.json", "-b", "in/r.json"}, "this scan reads it"},
      {{"-r", "report"}, "give --format"},
      {{"-r", "/dev/full", "-f", "json"}, "cannot write '/dev/full'"},
      {{"-f", "template"}, "Go templates are not supported"},
      {{"--report-template", "t.tmpl"}, "Go templates are not supported"},
      {{"--enable-rule", "absent"}, "no rule 'absent'"},
      {{"dir", "--staged"}, "two kinds of scan"},
  };
  for (const auto& [words, message] : refusals) {
    const Exit refused = Scan(words + Words{"--exit-code=0", "in"});
    BOOST_TEST((refused.status == 2 && Contains(refused.err, message)), message);
  }
  BOOST_TEST(ReadFile("in/r.json") == report);
}

BOOST_AUTO_TEST_CASE(a_word_that_is_a_command_and_a_path_is_refused) {
  BOOST_TEST(Bare({"version"}).out == Bare({"--version"}).out);
  for (const std::string name : {"dir", "version"}) {
    WriteFile(name, "tok_aaaa1111");
    BOOST_TEST(Contains(Said({name}), "is both a command and a path"));
    BOOST_TEST(Found({"--", name}) == name + ":token:1 tok_aaaa1111\n");
  }
}

BOOST_AUTO_TEST_SUITE_END()
