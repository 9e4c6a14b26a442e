// What a gitleaks config means.
#include <random>
#include <regex>
#include <set>

#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_FIXTURE_TEST_SUITE(secrets_rules, SecretsTree)

BOOST_AUTO_TEST_CASE(a_keyword_may_be_anywhere_in_the_file_and_in_any_case) {
  WriteFile("in/a", "tok_aaaa1111\n\n\nfor ÉCLAIR.io\n");
  WriteFile("in/b", "tok_bbbb2222 éclairxio\n");
  BOOST_TEST(FoundWith(kTokenRule + "keywords = ['other', 'éclair.IO']") ==
             "in/a:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(the_secret_is_the_chosen_group_or_the_first_that_is_not_empty) {
  WriteFile("in/a", "a=one b=two\nc=three d=\n");
  BOOST_TEST(FoundWith(R"(rules = [
      {id = "first", regex = '(x?)(?<name>[ab])=(?P<name>\w+)'},
      {id = "chosen", regex = '([cd])=(\w*)', secretGroup = 2},
      {id = "whole", regex = '\nc\Q=t'},
      {id = "without-context", regex = '\B(hree)'}])") ==
             "in/a:first:1 a\nin/a:first:1 b\nin/a:chosen:2 three\nin/a:whole:2 c=t\n"
             "in/a:without-context:2 hree\nin/a:chosen:2 \n");
}

BOOST_AUTO_TEST_CASE(entropy_must_be_above_the_bound) {
  WriteFile("in/a", "k=abcd k=abcde k=éé k=\xff\xfe\n");
  const std::string rule = "[[rules]]\nid = 'k'\nregex = 'k=(\\S+)'\n";
  BOOST_TEST(FoundWith(rule + "entropy = 2") == "in/a:k:1 abcde\n");
  WriteFile("rules.toml", rule + "entropy = 0");
  std::vector<double> entropies;
  for (const auto& finding : Report()) entropies.push_back(finding["Entropy"]);
  BOOST_TEST(entropies == (std::vector{2.0, 2.321928, 0.5, 0.0}), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(text_is_read_as_go_reads_it) {
  WriteFile("in/a", "\xe9t\xe9 <\xff\xc3é€> tok_aaaa1111");
  BOOST_TEST(FoundWith(kTokenRule + "[[rules]]\nid = 'four'\nregex = '<(.{4})>'") ==
             "in/a:four:1 \ufffd\ufffdé€\nin/a:token:1 tok_aaaa1111\n");
  BOOST_TEST(Report()[1]["StartColumn"] == 15);
}

BOOST_AUTO_TEST_CASE(a_regex_that_is_too_large_for_the_device_still_applies) {
  WriteFile("in/a", "<" + std::string(400, 'x') + ">");
  BOOST_TEST(FoundWith(R"(rules = [{id = "large", regex = '(<)\pL{400}>'}])") ==
             "in/a:large:1 <\n");
}

BOOST_AUTO_TEST_CASE(rules_may_have_a_path_or_only_a_path) {
  WriteFile("in/a.env", "tok_aaaa1111");
  WriteFile("in/b.txt", "tok_bbbb2222");
  WriteFile("in/c.key", "anything");
  WriteFile("in/empty.key", "");
  BOOST_TEST(
      FoundWith(kTokenRule + "path = '\\.env$'\n[[rules]]\nid = 'file'\npath = '^in/.*\\.key$'") ==
      "in/a.env:token:1 tok_aaaa1111\nin/c.key:file:1 \n");
  BOOST_TEST(Contains(Scan({"./in/"}).out, "in/c.key:1:1: file: file detected: in/c.key\n"));
}

BOOST_AUTO_TEST_CASE(each_kind_of_allowlist_hides_what_it_says) {
  WriteFile("in/a", "x\n# key=alpha\nkey=beta\n");
  WriteFile("in/b", "KEY=gamma\n");
  const std::string rule = "[[rules]]\nid = 'k'\nregex = '(?i)key=(\\w+)'\n";
  const std::string alpha = "in/a:k:2 alpha\n";
  const std::string beta = "in/a:k:3 beta\n";
  const std::string gamma = "in/b:k:1 gamma\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"regexes = ['(?i)^ALPHA$', 'BETA', '^key']", beta + gamma},
      {"regexTarget = 'match'\nregexes = ['^KEY']", alpha + beta},
      {"regexTarget = 'line'\nregexes = ['^#']", beta + gamma},
      {"regexTarget = 'line'\nstopwords = ['key', 'ET']", alpha + gamma},
      {"paths = ['/b$']\nstopwords = ['alp']", beta},
      {"condition = 'and'\npaths = ['/a$']\nstopwords = ['alp', 'gam']", beta + gamma},
      {"condition = 'AND'\npaths = ['/a$']\nstopwords = ['']", alpha + beta + gamma},
      {"condition = '&&'\npaths = ['/a$']\ncommits = ['" + std::string(40, 'a') + "']",
       alpha + beta + gamma},
  };
  for (const auto& [list, expected] : cases) {
    for (const char* table : {"[[rules.allowlists]]", "[allowlist]"}) {
      BOOST_TEST_CONTEXT(table << list) {
        BOOST_TEST(FoundWith(fmt::format("{}{}\n{}", rule, table, list)) == expected);
      }
    }
  }
  BOOST_TEST(FoundWith(rule + "[[rules]]\nid = 'other'\nregex = 'gamma'\n"
                              "[[allowlists]]\ntargetRules = ['k']\nregexes = ['a']") ==
             "in/b:other:1 gamma\n");
}

BOOST_AUTO_TEST_CASE(the_marker_covers_the_lines_that_a_match_touches) {
  WriteFile(
      "in/a",
      "tok_aaaa1111 # gitleaks:allow\n<two\nlines> gitleaks:allow\ntok_bbbb2222 GITLEAKS:ALLOW");
  BOOST_TEST(FoundWith(kTokenRule + "[[rules]]\nid = 'long'\nregex = '<[^>]*>'") ==
             "in/a:token:4 tok_bbbb2222\n");
  BOOST_TEST(Report({"--ignore-gitleaks-allow", "in"}).size() == 3U);
  WriteFile("in/a", "tok_aaaa1111\rtok_bbbb2222 gitleaks:allow\r\ntok_cccc3333\r");
  BOOST_TEST(Found() == "in/a:token:1 tok_aaaa1111\nin/a:token:2 tok_cccc3333\n");
}

BOOST_AUTO_TEST_CASE(a_match_of_several_lines_shadows_no_other) {
  WriteFile("in/a", "get -u one\nget -u two\nget -u sample\n\nget\n-u alone\n");
  BOOST_TEST(FoundWith("[[rules]]\nid = 'k'\nregex = 'get(?:.+\\n?){0,3}\\s-u (\\w+)'\n"
                       "allowlist.stopwords = ['sample']") ==
             "in/a:k:1 two\nin/a:k:1 one\nin/a:k:5 alone\n");
}

BOOST_AUTO_TEST_CASE(a_required_rule_must_have_a_finding_nearby) {
  WriteFile("in/a", "tok_aaaa1111\n\nuser=x     tok_bbbb2222\n\n\n\ntok_cccc3333 user=test\n");
  WriteFile("in/b", "tok_dddd4444\n");
  const auto found = [](const std::string& bounds) {
    return FoundWith(
        "[[rules]]\nid = 'user'\nregex = 'user=(\\w+)'\nskipReport = true\nkeywords = ['absent']\n"
        "allowlists = [{stopwords = ['test']}]" +
        kTokenRule + "[[rules.required]]\nid = 'user'\n" + bounds);
  };
  const std::string a = "in/a:token:1 tok_aaaa1111\n";
  const std::string b = "in/a:token:3 tok_bbbb2222\n";
  const std::string c = "in/a:token:7 tok_cccc3333\n";
  BOOST_TEST(found("") == a + b + c);
  BOOST_TEST(found("withinLines = 0") == b);
  BOOST_TEST(found("withinLines = 3") == a + b);
  BOOST_TEST(found("withinLines = 4") == a + b + c);
  BOOST_TEST(found("withinColumns = 10") == a + c);
  BOOST_TEST(found("withinLines = 2\nwithinColumns = 11") == a + b);
}

BOOST_AUTO_TEST_CASE(bounds_on_required_rules_hold_for_any_layout) {
  std::mt19937 random(5);
  std::vector<std::string> lines(40, std::string(60, ' '));
  std::string text;
  for (std::string& line : lines) {
    for (char& c : line) c = "ab                    "[random() % 22];
    text += line + "\n";
  }
  WriteFile("in/a", text);
  const auto has_b_near = [&](int line, int column, int within_lines, int within_columns) {
    for (int l = std::max(0, line - within_lines); l <= std::min(39, line + within_lines); ++l) {
      const size_t b = lines[l].find('b', std::max(0, column - within_columns));
      if (b != std::string::npos && static_cast<int>(b) <= column + within_columns) return true;
    }
    return false;
  };
  for (const auto& [within_lines, within_columns] :
       {std::pair(0, 4), {0, 20}, {1, 3}, {3, 1}, {9, 0}}) {
    WriteFile("rules.toml",
              fmt::format(
                  "rules = [{{id = 'b', regex = 'b', skipReport = true}}, {{id = 'a', regex = 'a', "
                  "required = [{{id = 'b', withinLines = {}, withinColumns = {}}}]}}]",
                  within_lines, within_columns));
    std::string expected;
    for (int at = 0; at < 40 * 60; ++at) {
      if (lines[at / 60][at % 60] != 'a' ||
          !has_b_near(at / 60, at % 60, within_lines, within_columns))
        continue;
      expected += fmt::format("in/a:{}:{}: a: REDACTED\n", (at / 60) + 1, (at % 60) + 1);
    }
    BOOST_TEST(Scan().out == expected);
  }
}

BOOST_AUTO_TEST_CASE(a_generic_finding_yields_to_a_specific_one_on_its_line) {
  WriteFile("in/a", "key=tok_aaaa1111 key=other key=aaaa\nkey=aaaa\n");
  BOOST_TEST(FoundWith(kTokenRule + "[[rules]]\nid = 'a-Generic-key'\nregex = 'key=(\\w+)'") ==
             "in/a:token:1 tok_aaaa1111\nin/a:a-Generic-key:1 other\nin/a:a-Generic-key:2 aaaa\n");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(secrets_config, SecretsTree)

BOOST_AUTO_TEST_CASE(it_is_looked_for_where_gitleaks_looks) {
  const auto rule = [](const std::string& id) {
    return "[[rules]]\nid = '" + id + "'\nregex = 'needle'";
  };
  const auto used = [](const Words& arguments, const Words& environment) {
    return Bare(arguments + Words{"in"}, environment).out;
  };
  WriteFile("in/a", "needle");
  BOOST_TEST(Contains(Bare({"in"}).err, "by the built-in rules"));
  const Exit none = Bare({"dir", "in"});
  BOOST_TEST(none.status == 2);
  BOOST_TEST(Contains(none.err, "config/gitleaks.toml, and name that file with --default-config"));

  for (const char* name : {"flag", "variable", "default", "chosen-default"})
    WriteFile(name, rule(name));
  Words environment{"KILN_SECRETS_DEFAULT_CONFIG=default"};
  BOOST_TEST(used({}, environment) == "in/a:1:1: default: REDACTED\n");
  BOOST_TEST(used({"--default-config=chosen-default"}, environment) ==
             "in/a:1:1: chosen-default: REDACTED\n");
  WriteFile("in/.gitleaks.toml", rule("folder"));
  BOOST_TEST(used({}, environment) == "in/a:1:1: folder: REDACTED\n");
  environment.push_back("GITLEAKS_CONFIG_TOML=" + rule("text"));
  BOOST_TEST(Contains(used({}, environment), "in/a:1:1: text:"));
  environment.emplace_back("GITLEAKS_CONFIG=variable");
  BOOST_TEST(Contains(used({}, environment), "in/a:1:1: variable:"));
  BOOST_TEST(Contains(used({"-c", "flag"}, environment), "in/a:1:1: flag:"));

  BOOST_TEST(Contains(Bare({"--config", "", "in"}).err, "--config is empty"));
  WriteFile(".gitleaks.toml", rule("here"));
  BOOST_TEST(Contains(Bare({"--default-config=default", "--", "in/a"}).out, "in/a:1:1: here:"));
  BOOST_TEST(Contains(Bare({"--default-config=default", "dir", "in/a"}).err,
                      "it is in no scanned folder"));
  WriteFile("more/.gitleaks.toml", rule("more"));
  BOOST_TEST(
      Contains(Bare({"in", "more"}).err, "both 'in/.gitleaks.toml' and 'more/.gitleaks.toml'"));
}

BOOST_AUTO_TEST_CASE(it_extends_two_bases) {
  WriteFile("in/a", "one two three four tok_aaaa1111 tok_bbbb2222 tok_cccc3333 tok_dddd4444");
  WriteFile("default", kTokenRule + R"(tags = ["old"]
      description = "kept"
      [[rules]]
      id = "dropped"
      regex = "one"
      [[rules]]
      id = "changed"
      regex = "two"
      [allowlist]
      stopwords = ["aaaa"]
      [extend]
      path = "too-deep")");
  WriteFile("middle", R"(extend = {useDefault = true, disabledRules = ["dropped", "unknown"]}
      allowlists = [{targetRules = ["token"], stopwords = ["bbbb"]}])");
  WriteFile("rules.toml", R"(extend.path = "middle"
      rules = [{id = "changed", regex = "three"}, {id = "new", regex = "four"},
               {id = "token", tags = ["new"], allowlist = {stopwords = ["cccc"]}}])");
  const Words arguments{"--default-config=default", "in"};
  BOOST_TEST(Found(arguments) ==
             "in/a:changed:1 three\nin/a:new:1 four\nin/a:token:1 tok_dddd4444\n");
  const Json token = Report(arguments).back();
  BOOST_TEST(token["Tags"].dump() == R"(["old","new"])");
  BOOST_TEST(token["Description"] == "kept");
  const std::string warnings = Scan(arguments).err;
  BOOST_TEST(Contains(warnings, "middle:1: the base has no rule 'unknown'"));
  BOOST_TEST(Contains(warnings, "default:15: this [extend] is ignored"));
  BOOST_TEST(Contains(Scan().err, "middle has useDefault, and Kiln does not ship gitleaks' rules"));
}

BOOST_AUTO_TEST_CASE(it_may_be_written_as_loosely_as_gitleaks_allows) {
  WriteFile("in/a", "k=abcdefgh k=aaaa k=12345678");
  BOOST_TEST(
      FoundWith(
          "\xef\xbb\xbf[[Rules]]\r\nID = 'k'\r\nRegex = '(k)=(\\w+)'\r\nsecretgroup = '2'\r\n"
          "entropy = '2.5'\r\nkeywords = 'k='\r\n[Rules.Allowlists]\r\nstopwords = [1234]\r\n") ==
      "in/a:k:1 abcdefgh\n");
}

BOOST_AUTO_TEST_CASE(a_mistake_is_an_error_that_names_its_place) {
  WriteFile("in/a", "nothing");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "rules.toml: it has no rules"},
      {"[[rules]\n", "rules.toml:1: not valid TOML"},
      {"[[rules]]\nid = ' '\nregex = 'a'", ":2: id is missing or blank"},
      {"[[rules]]\nid = 'a'", ":1: the rule 'a' has neither regex nor path"},
      {"[[rules]]\nid = 'a'\nregex = 'x(?=y)'", ":3: regex of the rule 'a' is not valid"},
      {"[[rules]]\nid = 'a'\nregex = 'x\\C'", "the regex of the rule 'a' cannot be used"},
      {"[[rules]]\nid = 'a'\npath = '*.pem'", ":3: path of the rule 'a' is not valid"},
      {kTokenRule + "secretGroup = 1", "has secretGroup 1, but its regex has 0 groups"},
      {kTokenRule + "entropy = '3,5'", ":5: entropy must be a number"},
      {kTokenRule + "keywords = 'a,b'", ":5: keywords could be one item, or several"},
      {kTokenRule + "required = [{id = 'b'}]", "requires 'b', which is not in this file"},
      {kTokenRule + "required = [{id = 'token', withinLines = -1}]", "withinLines must be a whole"},
      {kTokenRule + "[allowlist]\ndescription = 'a'", ":5: an allowlist needs"},
      {kTokenRule + "[allowlist]\nregexes = ['a)|(b']", ":6: regexes is not valid"},
      {kTokenRule + "[allowlist]\npaths = ['a']\ncondition = 'XOR'", ":7: condition must be"},
      {kTokenRule + "[allowlist]\npaths = ['a']\nregexTarget = 'Line'", ":7: regexTarget must be"},
      {kTokenRule + "[allowlist]\npaths = ['a']\n[[allowlists]]\npaths = ['b']", "the old form"},
      {kTokenRule + "[[allowlists]]\npaths = ['a']\ntargetRules = ['b']",
       ":7: targetRules names 'b'"},
      {"[extend]\nuseDefault = true\npath = 'a'", ":3: path cannot stand beside useDefault"},
      {"[extend]\npath = 'absent'", ":1: there is no 'absent' to extend"},
  };
  for (const auto& [config, message] : cases) {
    WriteFile("rules.toml", config);
    const Exit exit = Scan({"--provider=host", "in"});
    BOOST_TEST(exit.status == 2, config);
    BOOST_TEST(Contains(exit.err, message));
  }
}

BOOST_AUTO_TEST_CASE(what_is_not_applied_is_a_warning) {
  WriteFile("in/a", "tok_aaaa1111");
  WriteFile("rules.toml",
            "minVersion = 'v9.0.0'\nextend = {url = 'x', disabledRules = ['a']}\n"
            "allowlist.commits = ['abc1234']" +
                kTokenRule + kTokenRule + "keyword = ['a']\nallowlist.paths = [\"\\bx\"]");
  const Exit exit = Scan();
  BOOST_TEST(exit.status == 1);
  for (const char* warning : {":1: minVersion is 'v9.0.0'", ":2: the key 'url' is ignored",
                              ":2: disabledRules is ignored", ":3: 'abc1234' allows no commit",
                              ":8: this replaces the earlier rule 'token'",
                              ":11: the key 'keyword' is ignored", ":12: between double quotes"}) {
    BOOST_TEST(Contains(exit.err, warning));
  }
  WriteFile("rules.toml",
            "rules = [{id = 'a', path = 'x', filter = 1},\n{id = 'b', path = 'x', filter = 1}]");
  const std::string said = Said();
  BOOST_TEST(Contains(said, "required; likewise in 1 more\n"));
  BOOST_TEST(said.find("warning") == said.rfind("warning"));
}

BOOST_AUTO_TEST_CASE(the_built_in_rules_know_each_shape_and_no_placeholder) {
  std::mt19937 random(3);
  // {N:SET} stands for N random characters of the set.
  const auto expanded = [&](std::string shape) {
    static const std::regex kRun(R"(\{(\d+):([^}]+)\})");
    std::string text;
    for (std::smatch run; std::regex_search(shape, run, kRun); shape = run.suffix()) {
      const std::regex is_member("[" + run.str(2) + "]");
      std::string set;
      for (char c = ' '; c <= '~'; ++c) {
        if (std::regex_match(std::string(1, c), is_member)) set += c;
      }
      text += run.prefix();
      for (int left = std::stoi(run.str(1)); left > 0; --left) text += set[random() % set.size()];
    }
    return text + shape;
  };
  const Json samples = ParseJson(ReadFile(DataFolder() / "secrets_tokens.json"));
  std::string expected;
  std::set<std::string> rules;
  int count = 0;
  for (const Json& token : samples["tokens"]) {
    const std::string path = fmt::format("in/{:03}", ++count);
    WriteFile(path, expanded(token["shape"]) + "\n");
    expected += path + " " + token.value("rule", "") + "\n";
    rules.insert(token["rule"]);
  }
  for (const Json& shape : samples["harmless"])
    WriteFile(fmt::format("in/{}", ++count), expanded(shape));
  WriteFile("in/escaped", expanded(R"("one\nghp_{36:a-zA-Z0-9}\nAKIA{16:A-Z2-7}")"));
  expected += "in/escaped github-token\nin/escaped aws-access-key-id\n";

  // A password with an escape would be found both as written and as decoded.
  const Exit exit = Bare({"--format=sarif", "--max-decode-depth=0", "in"});
  const Json run = ParseJson(exit.out)["runs"][0];
  std::string found;
  for (const Json& result : run["results"]) {
    found += result["locations"][0]["physicalLocation"]["artifactLocation"].value("uri", "") + " " +
             result.value("ruleId", "") + "\n";
  }
  BOOST_TEST(found == expected);
  BOOST_TEST(rules.size() == run["tool"]["driver"]["rules"].size());
  BOOST_TEST(!Contains(exit.err, "warning"));
}

BOOST_AUTO_TEST_SUITE_END()
