// The earlier findings that kiln-secrets hides.
#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_FIXTURE_TEST_SUITE(secrets_known, SecretsTree)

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
  BOOST_TEST(Report({"--ignore-gitleaksignore", "-i", "chosen", "in"}).size() == 3U);
  BOOST_TEST(Report({"-i", "/dev/null", "in"}).size() == 4U);
}

BOOST_AUTO_TEST_CASE(an_ignore_file_speaks_of_its_own_folder_under_any_name) {
  WriteFile("in/a", "tok_aaaa1111");
  WriteFile("in/b", "tok_bbbb2222");
  WriteFile("in/.gitleaksignore", "a:token:1");
  WriteFile(".gitleaksignore", "b:token:1");
  for (const std::string& folder : {std::string("in"), (root / "in").string()}) {
    BOOST_TEST(Found({folder}) == folder + "/b:token:1 tok_bbbb2222\n");
  }
}

BOOST_AUTO_TEST_CASE(a_baseline_follows_a_secret_and_hides_no_other) {
  for (const Words& options : {Words(), Words{"--show-secrets"}}) {
    WriteFile("rules.toml", kTokenRule + "description = 'Before'");
    WriteFile("in/sub/a", "tok_aaaa1111\ntok_bbbb2222\n");
    WriteFile("in/tok_bbbb2222.txt", "tok_dddd4444");
    Scan(options + Words{"-r", "base.json", (root / "in").string()});
    WriteFile("rules.toml", kTokenRule + "description = 'Reworded'");
    // The first has the old one's place, length and entropy.
    WriteFile("in/sub/a", "tok_cccc3333\n\n  tok_bbbb2222\n");
    WriteFile("in/other", "tok_aaaa1111");
    fs::rename("in", "moved");
    BOOST_TEST(Found({"-b", "base.json", "./moved/"}) ==
               "moved/other:token:1 tok_aaaa1111\nmoved/sub/a:token:1 tok_cccc3333\n");
    fs::remove_all("moved");
  }
}

BOOST_AUTO_TEST_CASE(a_baseline_knows_neither_another_folder_nor_a_replaced_file) {
  WriteFile("rules.toml", kTokenRule + "[[rules]]\nid = 'file'\npath = 'key$'");
  WriteFile("in/a", "tok_aaaa1111");
  WriteFile("in/b.key", "one");
  Scan({"-r", "base.json", "in"});
  BOOST_TEST(Found({"-b", "base.json", "in"}).empty());
  WriteFile("other/a", "tok_aaaa1111");
  WriteFile("in/b.key", "two");
  BOOST_TEST(Found({"-b", "base.json", "other", "in"}) ==
             "other/a:token:1 tok_aaaa1111\nin/b.key:file:1 \n");
}

BOOST_AUTO_TEST_CASE(a_guessable_secret_gets_a_slow_hash_and_each_report_its_own_salt) {
  WriteFile("rules.toml", "[[rules]]\nid = 'k'\nregex = '\\S+'");
  WriteFile("in/a",
            "hunter2 correcthorsebatterystaple 0A1b2C3d4E5f6G7h8I9j administrator:admin123456");
  const Json report = ParseJson(Scan({"-f", "json", "in"}).out);
  BOOST_TEST(report[0].value("SecretHash", "").starts_with("argon2id:"));
  BOOST_TEST(report[0]["Entropy"] == 3);
  BOOST_TEST(report[1].value("SecretHash", "").starts_with("argon2id:"));
  BOOST_TEST(report[2].value("SecretHash", "").starts_with("blake2b:"));
  BOOST_TEST(report[3].value("SecretHash", "").starts_with("argon2id:"));
  BOOST_TEST(report[2]["SecretHash"] != ParseJson(Scan({"-f", "json", "in"}).out)[2]["SecretHash"]);
}

BOOST_AUTO_TEST_CASE(stored_baselines_keep_opening) {
  WriteFile("rules.toml", kTokenRule + "[[rules]]\nid = 'long'\nregex = 'long_\\w+'");
  WriteFile("in/a", "tok_aaaa1111\nlong_0A1b2C3d4E5f6G7h8I9j\n tok_bbbb2222\n tok_cccc3333\n");
  // The hashes are from argon2-cffi and Python's hashlib. The third finding is as Kiln 0.2 wrote
  // it, and the last as gitleaks does on Windows with --redact=50.
  WriteFile("base.json", R"([
      {"RuleID": "token", "File": "x/a", "FileInFolder": "a", "Secret": "REDACTED",
       "StartLine": 9, "EndLine": 9, "StartColumn": 1, "EndColumn": 12,
       "SecretHash": "argon2id:000102030405060708090a0b0c0d0e0f:412a4d1ec6416203719bfb1135787d0e"},
      {"RuleID": "long", "File": "x/a", "FileInFolder": "a", "Secret": "REDACTED",
       "StartLine": 9, "EndLine": 9, "StartColumn": 1, "EndColumn": 25,
       "SecretHash": "blake2b:000102030405060708090a0b0c0d0e0f:52b9df591ff13e67f329671fad1f7ea8"},
      {"RuleID": "token", "Description": "", "StartLine": 3, "EndLine": 3, "StartColumn": 2,
       "EndColumn": 13, "Match": "REDACTED", "Secret": "REDACTED", "File": "in/a", "SymlinkFile": "",
       "Commit": "", "Entropy": 2.2516291, "Author": "", "Email": "", "Date": "", "Message": "",
       "Tags": [], "Fingerprint": "in/a:token:3"},
      {"RuleID": "token", "File": "in\\a", "Secret": "tok_cc...", "Entropy": 2.2516291,
       "StartLine": 4, "EndLine": 4, "StartColumn": 3, "EndColumn": 14}])");
  const Exit exit = Scan({"-b", "base.json", "in"});
  BOOST_TEST(exit.status == 0, exit.out);
  BOOST_TEST(Contains(exit.err, "it knows 2 redacted secrets only by place and entropy"));
  WriteFile("in/a", "\n\n tok_abcd1234\n tok_dddd3333\n");
  BOOST_TEST(Report({"-b", "base.json", "in"}).size() == 2U);
  ReplaceInFile("base.json", R"("EndLine": 3)", R"("EndLine": "3")");
  BOOST_TEST(
      Contains(Said({"-b", "base.json", "in"}), "finding 3 needs a whole number as its EndLine"));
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
