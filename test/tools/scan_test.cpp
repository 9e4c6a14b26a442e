#include <sys/stat.h>

#include "support/process.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Tree : TemporaryDirectory {
  Tree() {
    fs::current_path(root);
    WriteFile("rules", "token\ttok_[0-9]{4}\\b\nend\tEND$\n");
    WriteFile("in/b", "tok_1234 END");
    WriteFile("in/a/deep", "tok_0000");
    WriteFile("in/c", "tok_12345 END\n");
    WriteFile("in/empty", "");
  }
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() { fs::current_path("/"); }

  static Exit Scan(const Words& more, const std::string& input = "") {
    return Run("kiln-scan", Words{"--rules", "rules"} + more, {}, input);
  }

  static Exit WithRules(const std::string& rules) {
    WriteFile("rules", rules);
    return Scan({"--provider=host", "in/b"});
  }
};

std::string Utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + std::u16string(text)) {
    const std::array halves{static_cast<char>(unit), static_cast<char>(unit >> 8)};
    bytes += {halves[is_big_endian ? 1 : 0], halves[is_big_endian ? 0 : 1]};
  }
  return bytes;
}

const std::string kFound = "in/a/deep\ttoken\nin/b\ttoken\nin/b\tend\n";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tool_scan, Tree)

BOOST_AUTO_TEST_CASE(pairs_come_in_order_and_the_status_is_greps) {
  fs::create_symlink("b", "in/link");
  fs::create_directory_symlink(".", "in/loop");
  BOOST_TEST(mkfifo("in/pipe", 0600) == 0);
  const Exit exit = Scan({"in"});
  BOOST_TEST((exit.status == 0 && exit.err.empty()), exit.err);
  BOOST_TEST(exit.out == kFound);
  BOOST_TEST(Scan({"in/link"}).out == "in/link\ttoken\nin/link\tend\n");
  BOOST_TEST(Scan({"in/c", "in/empty"}).status == 1);
  BOOST_TEST(Scan({}, "THE END").out == "-\tend\n");
}

BOOST_AUTO_TEST_CASE(an_unreadable_file_is_reported_and_the_rest_are_scanned) {
  const Exit exit = Scan({"missing", "/proc/self/mem", "in"});
  BOOST_TEST(exit.status == 2);
  BOOST_TEST(exit.out == kFound);
  BOOST_TEST(Contains(exit.err, "missing: No such file"));
  BOOST_TEST(Contains(exit.err, "/proc/self/mem: "));
  BOOST_TEST(Scan({"--provider=9", "in"}).status == 2);
  BOOST_TEST(Scan({"--jsno", "in"}).status == 2);
  const Words no_compiler =
      Preloading("opencl") + Words{"SHIM_FAULT=build", "KILN_CACHE_DIR=fresh"};
  BOOST_TEST(Run("kiln-scan", {"--rules", "rules", "in"}, no_compiler).out == kFound);
  BOOST_TEST(Run("kiln-scan", {"--rules", "rules", "--provider=0", "in"}, no_compiler).status == 2);
}

BOOST_AUTO_TEST_CASE(a_device_that_breaks_down_leaves_its_work_to_the_next_provider) {
  constexpr size_t kBatch = 16 << 20;
  WriteFile("rules", "token\ttok_[0-9]{4}\\b\nend\tEND$\nfar\t^<.*>\n");
  WriteFile("in/big", "<" + std::string(kBatch, ' ') + ">");
  // Each kind after the first checks, which take some 8 launches and 20 reads.
  for (const char* breakdown : {"2:0", "1:21", "2:10", "3:24", "4:40"}) {
    const Words environment =
        Preloading("opencl") + Words{fmt::format("SHIM_BREAKDOWN={}", breakdown)};
    const Exit exit = Run("kiln-scan", {"--rules", "rules", "--provider=cpu", "in"}, environment);
    BOOST_TEST(exit.out == kFound + "in/big\tfar\n");
    BOOST_TEST(Contains(exit.err, "Going on with provider 1"));
    BOOST_TEST(Run("kiln-scan", {"--rules", "rules", "--provider=0", "in"}, environment).status ==
               2);
  }
}

BOOST_AUTO_TEST_CASE(names_stay_text) {
  for (const char* name : {"a\tb\n\x1b[0m\xff", "[x,y]", "--json"}) WriteFile(root / name, "END");
  BOOST_TEST(Scan({"a\tb\n\x1b[0m\xff", "[x,y]", "--", "--json"}).out ==
             "a\\x09b\\x0a\\x1b[0m\\xff\tend\n[x,y]\tend\n--json\tend\n");
  const Json json = ParseJson(Scan({"--json", "a\tb\n\x1b[0m\xff", "missing", "in/a"}).out);
  BOOST_TEST(Text(json.at("matches").at(0).at("path_hex")) == "6109620a1b5b306dff");
  BOOST_TEST(json.at("matches").at(1).dump() == R"({"path":"in/a/deep","rule":"token"})");
  BOOST_TEST(Text(json.at("errors").at(0).at("path")) == "missing");
  BOOST_TEST(ParseJson(Scan({"--json", "in/c"}).out).at("matches").empty());
}

BOOST_AUTO_TEST_CASE(files_larger_than_a_batch_are_exact) {
  constexpr size_t kBatch = 16 << 20;
  WriteFile("rules", "token\ttok_[0-9]{4}\\b\nend\tEND$\nfar\t^<.*>\n");
  WriteFile("in/big1",
            "<" + std::string(kBatch - 7, ' ') + "tok_1234" + std::string(kBatch, ' ') + ">");
  WriteFile("in/big2", std::string(kBatch - 3, ' ') + "END<>");
  WriteFile("in/big3", std::string(kBatch - 3, ' ') + "END");
  BOOST_TEST(Scan({"in"}).out == kFound + "in/big1\ttoken\nin/big1\tfar\nin/big3\tend\n");
}

BOOST_AUTO_TEST_CASE(rule_files_as_people_save_them) {
  BOOST_TEST(WithRules("\xef\xbb\xbfone\ttok\r\n\r\n  \r\nEND$\r\none\t1234\rmiss\tx y").out ==
             "in/b\tone\nin/b\t4\n");
  const Exit toml = WithRules(
      "\xef\xbb\xbftitle = 'x'\r\n[[rules]]\r\nid = \"t\"\r\nregex = '''tok_\\d+'''\r\nkeywords = "
      "['no']\r\n"
      "[[rules.allowlists]]\r\nregexes = ['''tok''']\r\n[[rules]]\r\nid = 'p'\r\npath = 'b'\r\n");
  BOOST_TEST(WithRules("rules = [{id = 'a', regex = 'tok'}]").out == "in/b\ta\n");
  BOOST_TEST(
      Contains(WithRules("id\ttok\ta note").err, "warning: rules:1: all after the first tab"));
  BOOST_TEST(toml.out == "in/b\tt\n");
  BOOST_TEST(Contains(toml.err, "only its regexes apply (1 of its 2"));
}

BOOST_AUTO_TEST_CASE(bad_rule_files_are_refused_with_their_lines) {
  for (const auto& [rules, message] : std::vector<std::pair<std::string, std::string>>{
           {"a\t(?=x)\nok\ttok\nb\t[^é]", "rules:1: rule 'a', column 1: look-around"},
           {"a\t(?=x)\nok\ttok\nb\t[^é]", "rules:3: rule 'b', column 3: a non-ASCII"},
           {"tok\nid\t\n", "rules:2: the regex is empty"},
           {"\n\n", "no rules"},
           {std::string("t\0o\0", 4), "UTF-16"},
           {"[[rules]]\nid = ", "rules:2: not valid TOML"},
           {"[[rules]]\nregex = 3", "regex must be a string"}}) {
    const Exit exit = WithRules(rules);
    BOOST_TEST((exit.status == 2 && exit.out.empty()));
    BOOST_TEST(Contains(exit.err, message));
  }
  BOOST_TEST(Contains(Run("kiln-scan", {"--rules", "/dev/zero", "in"}).err, "at most 32.0 MiB"));
  BOOST_TEST(Contains(Run("kiln-scan", {"--rules", "none", "in"}).err, "none: No such file"));
}

// The expected matches are those of Hyperscan 5.4.
BOOST_AUTO_TEST_CASE(hyperscans_files_mean_what_they_mean_there) {
  WriteFile("in/b", "Key/1\x0b\xc3\xa9\xa9\nline$\n");
  const auto matching = [](const std::string& rules) {
    std::string ids = WithRules("# A comment.\r\n\r\n" + rules).out;
    std::erase_if(ids, [](char c) { return c < '0' || c > '9'; });
    return ids;
  };
  BOOST_TEST(matching("1:/key/\n2:/key/1/iH\n3:/y.*l/\n4:/y.*l/s\n5:/^line/\n6:/^line/m") == "246");
  BOOST_TEST(matching("1:/e[$]$/\n2:/e\\$\\z/\n3:/e\\$\\Z/\n4:/\\Qe$\\E/\n5:/Key/Q") == "134");
  BOOST_TEST(matching("1:/1\\s/\n2:/1[^\\s]/\n3:/1\\S/\n4:/e.\\v/\n5:/\xc3\xa9{2}/") == "145");
  BOOST_TEST(matching("1:/\\x0b.\\xa9\\n/\n2:/\\x0b..\\xa9\\n/\n3:/\\x0b\\x{e9}/8") == "23");
  WriteFile("in/b", "\u2028\u2003\u212a!");
  BOOST_TEST(matching("1:/^\\v\\h/8\n2:/^\\v/\n3:/\\w!/i8\n4:/\\h\\W!/i8") == "14");
  for (const auto& [rules, message] : std::vector<std::pair<std::string, std::string>>{
           {"1:/\\pL/", "needs the flag 8"},
           {"1:/a/\nb\tb", "rules:2: the file is Hyperscan's"},
           {"1:/a/x", "'x' is no flag"},
           {"1:/\\w/8W", "the flag W"},
           {"1:/a/{min_offset=4}", "extended parameters"},
           {"1://i", "the regex is empty"},
           {"7:/\\s(?=a)/is", "rule '7', column 3: look-around"}}) {
    const Exit exit = WithRules(rules);
    BOOST_TEST((exit.status == 2 && Contains(exit.err, message)), exit.err);
  }
}

BOOST_AUTO_TEST_CASE(a_hyperscan_rule_decides_its_own_encoding_and_may_be_skipped) {
  WriteFile("in/b", "café");
  WriteFile("rules", "1:/café/\n2:/caf/W\n");
  const Exit exit = Run("kiln-scan", {"--rules", "rules", "--utf8", "--skip-refused", "in/b"});
  BOOST_TEST(exit.out == "in/b\t1\n");
  BOOST_TEST(Contains(exit.err, "rules:2: rule '2', column 1: Kiln lacks the flag W"), exit.err);
}

BOOST_AUTO_TEST_CASE(swapped_columns_are_named_and_odd_ids_still_work) {
  constexpr const char* kCause = "rules:2: the two columns look swapped";
  for (const char* line : {"tok_[0-9]{4}\ttoken", "tok_\\d+\tAWS key (old)", "(?i)tok\t17",
                           "tok.*END\tclé", "\\x7fELF\telf"}) {
    const Exit exit = WithRules(std::string("first\ttok\n") + line);
    BOOST_TEST((exit.status == 2 && Contains(exit.err, kCause)), line);
  }
  // These may be meant, and so may any line in a file that has others the right way round.
  for (const char* lines :
       {"a\ttok\ntok|END\teither", "a\ttok\ncolou?r\tx", "a\ttok\ncorp\\domain\tx",
        "a\ttok\n[A-Z]{16}\taws+key", "a\ttok_\\d\ntok_\\d+\tname"}) {
    const Exit exit = WithRules(lines);
    BOOST_TEST((exit.status == 0 && Contains(exit.err, kCause)), lines);
  }
  BOOST_TEST(!Contains(WithRules("a|b\ttok_\\d+\n[PII] C++?\ttok").err, "swapped"));
}

BOOST_AUTO_TEST_CASE(a_config_takes_characters_and_other_files_take_bytes) {
  WriteFile("in/b", "ключ=é");
  BOOST_TEST(WithRules("[[Rules]]\nID = 'a'\nRegex = '^[а-я]{4}=\\xe9'").out == "in/b\ta\n");
  BOOST_TEST(WithRules("bytes\t^.{8}=\ncharacters\t^.{4}=").out == "in/b\tbytes\n");
  BOOST_TEST(Scan({"--utf8", "in/b"}).out == "in/b\tcharacters\n");
  BOOST_TEST(Contains(WithRules("[[rules]]\nregex = 'a'\nREGEX = 'b'").err, "spelled in two ways"));
}

BOOST_AUTO_TEST_CASE(what_a_config_extends_is_named) {
  const std::string rule = "\n[[rules]]\nregex = 'tok'";
  BOOST_TEST(
      Contains(WithRules("[extend]\npath = 'base.toml'" + rule).err, "rules of 'base.toml'"));
  BOOST_TEST(Contains(WithRules("[extend]\nuseDefault = true").err, "gitleaks' default config"));
  BOOST_TEST(!Contains(WithRules("[extend]\nuseDefault = false" + rule).err, "warning"));
}

BOOST_AUTO_TEST_CASE(refused_rules_can_be_skipped) {
  BOOST_TEST(Contains(WithRules("bad\t(?=x)\nend\tEND").err, "--skip-refused"));
  const Exit exit = Scan({"--skip-refused", "--json", "in/b"});
  BOOST_TEST(exit.status == 0);
  BOOST_TEST(Contains(exit.err, "rules:1: rule 'bad', column 1: look-around"));
  const Json json = ParseJson(exit.out);
  BOOST_TEST(json.at("matches").dump() == R"([{"path":"in/b","rule":"end"}])");
  BOOST_TEST(Text(json.at("skipped").at(0).at("rule")) == "bad");
  WriteFile("rules", "bad\t(?=x)");
  BOOST_TEST(Scan({"--skip-refused", "in/b"}).status == 2);
}

BOOST_AUTO_TEST_CASE(other_formats_are_refused_by_their_extension) {
  for (const auto& [name, text] :
       std::vector<std::pair<std::string, std::string>>{{"rules.csv", "a,tok_[0-9]{4}"},
                                                        {"RULES.CSV", "a;tok_[0-9]{4}"},
                                                        {"rules.yaml", "pattern: 'tok'"},
                                                        {"rules.yml", "pattern: 'tok'"},
                                                        {"rules.json", R"({"regex": "tok"})"}}) {
    WriteFile(name, text);
    const Exit exit = Run("kiln-scan", {"--rules", name, "in/b"});
    BOOST_TEST((exit.status == 2 && exit.out.empty()), name);
    BOOST_TEST(Contains(exit.err, name + ": rules are not read from ."));
  }
  WriteFile("csv.tsv", "a\ttok");
  BOOST_TEST(Run("kiln-scan", {"--rules", "csv.tsv", "in/b"}).out == "in/b\ta\n");
}

BOOST_AUTO_TEST_CASE(likely_mistakes_are_named_with_their_lines) {
  for (const auto& [line, cause] :
       std::vector<std::pair<std::string, std::string>>{{"a\t\"key=\"\"\\w+\"\"\"", "spreadsheet"},
                                                        {"a    key_[0-9]{4}", "not spaces"},
                                                        {"# keys", "comment"},
                                                        {"a\tkey ", "space at the start or end"},
                                                        {"a\t key", "space at the start or end"},
                                                        {"a\t/key/i", "slashes"},
                                                        {"a\tkey.{,20}=", "braces"},
                                                        {"a\tkey.{1, 20}=", "braces"},
                                                        {"a\t\\b{start}key", "write \\b"},
                                                        {"a\t\\<key\\>", "word's edge"},
                                                        {"a\t[a-z&&[^x]]", "intersected"}}) {
    const std::string said = WithRules("first\ttok\n" + line).err;
    BOOST_TEST((Contains(said, "warning: rules:2: ") && Contains(said, cause)),
               line << ": " << said);
  }
  const Exit plain = WithRules(
      "a\t\"type\": \"[^\"]*\"\nb\tx\\{,2}[{,2}]a{1,2}\\ \nc\t[&&]<a>\ntok_[0-9]{1,4}\nBEGIN "
      "KEY\n");
  BOOST_TEST(plain.err.empty(), plain.err);
}

BOOST_AUTO_TEST_CASE(utf16_is_scanned_as_text_too) {
  constexpr size_t kBatch = 16 << 20;
  WriteFile("rules", Utf16(u"token\t^tok_[0-9]{4}\\b\r\nface\t😀é$\r\nraw\tk\\x00\r\n", false));
  for (const bool is_big_endian : {false, true}) {
    WriteFile("small", Utf16(u"tok_1234 \xd800 😀é", is_big_endian) + "x");
    // The first batch ends within the surrogate pair.
    WriteFile("large",
              Utf16(u"tok_1234" + std::u16string((kBatch / 2) - 10, u' ') + u"😀é", is_big_endian));
    BOOST_TEST(Scan({"in/a", "small", "large"}).out ==
               "in/a/"
               "deep\ttoken\nsmall\ttoken\nsmall\tface\nsmall\traw\nlarge\ttoken\nlarge\tface\nlarg"
               "e\traw\n");
  }
}

BOOST_AUTO_TEST_CASE(a_nul_does_not_cut_a_regex) {
  WriteFile("in/b", std::string("tok\0MZ", 6));
  BOOST_TEST(
      WithRules(R"(rules = [{id = "a", regex = "tok\u0000x"}, {id = "b", regex = "\u0000MZ"}])")
          .out == "in/b\tb\n");
}

BOOST_AUTO_TEST_CASE(toml_is_limited_in_depth_and_size_but_not_in_dots) {
  const auto times = [](size_t count, const std::string& part) {
    std::string text;
    for (size_t i = 0; i < count; ++i) text += part;
    return text;
  };
  const std::string rule = "[[rules]]\nid = 'a'\nregex = 'tok'\n";
  for (const std::string& ordinary :
       {"# " + times(5000, "."), "hosts = [" + times(5000, "'a.b.c', 0.5, ") + "]",
        "text = \"\"\"\\\"\"\"" + times(5000, "[{.") + "\"\"\"",
        times(63, "a.") + "a = " + times(64, "[") + times(64, "]")}) {
    BOOST_TEST(WithRules(rule + ordinary).out == "in/b\ta\n");
  }
  for (const std::string& deep :
       {times(100000, "a.") + "a = 1", "[" + times(100000, "'a' . ") + "a]",
        "a = " + times(100000, "[\n"), "a = " + times(100000, "{a = ")}) {
    BOOST_TEST(Contains(WithRules(rule + deep).err, "it nests too deeply"));
  }
  BOOST_TEST(Contains(WithRules(rule + "a = [" + times(600000, "{},") + "]").err, "too large"));
}

BOOST_AUTO_TEST_CASE(drivers_are_loaded_only_for_enough_text_or_by_name) {
  const auto loads_driver = [](const Words& more, const std::string& expected,
                               const Words& settings = {}) {
    const Exit exit =
        Run("kiln-scan", Words{"--rules", "rules"} + more, Words{"LD_DEBUG=files"} + settings);
    BOOST_TEST(exit.out == expected);
    return static_cast<bool>(Contains(exit.err, "libpocl"));
  };
  BOOST_TEST(!loads_driver({"in"}, kFound));
  BOOST_TEST(!loads_driver({"--provider=host", "in"}, kFound));
  BOOST_TEST(loads_driver({"--provider=cpu", "in"}, kFound));
  BOOST_TEST(loads_driver({"in"}, kFound, {"KILN_VARIANT=gpu"}));
  WriteFile("large", "tok_1234 ");
  fs::resize_file("large", 530 << 20);
  BOOST_TEST(loads_driver({"large", "in"}, "large\ttoken\n" + kFound));
}

BOOST_AUTO_TEST_CASE(a_cards_later_batches_are_read_into_pinned_memory) {
  WriteFile("large", std::string(35 << 20, ' ') + "tok_1234 ");
  const Exit exit =
      Run("kiln-scan", {"--rules", "rules", "--provider=gpu", "large", "in"}, WithCardThatLogs());
  BOOST_TEST(exit.out == "large\ttoken\n" + kFound);
}

BOOST_AUTO_TEST_CASE(offsets_count_bytes_from_zero) {
  WriteFile("rules", ReadFile("rules") + "token\ttok_1234\n");
  BOOST_TEST(Scan({"--offsets", "in"}).out ==
             "in/a/deep\ttoken\t0\t8\nin/b\ttoken\t0\t8\nin/b\tend\t9\t12\nin/c\ttoken\t0\t8\n");
  BOOST_TEST(Scan({"--offsets", "in/empty"}).status == 1);
  const auto match = ParseJson(Scan({"--offsets", "--json"}, "é END").out)["matches"][0];
  BOOST_TEST((match["rule"] == "end" && match["start"] == 3 && match["end"] == 6));
  // This lies across the first batch's end.
  WriteFile("large", std::string((16 << 20) - 3, ' ') + "tok_0000 END");
  BOOST_TEST(
      Scan({"--offsets", "large", "in/a"}).out ==
      "large\ttoken\t16777213\t16777221\nlarge\tend\t16777222\t16777225\nin/a/deep\ttoken\t0\t8\n");
}

BOOST_AUTO_TEST_CASE(replace_is_a_filter) {
  const Exit exit = Scan({"--replace", "{}\\1", "in/b", "in/empty", "missing", "in/c"});
  BOOST_TEST(exit.out == "{}\\1 {}\\1tok_12345 END\n");
  BOOST_TEST((exit.status == 2 && Contains(exit.err, "missing: ")));
  const Exit unchanged = Scan({"--replace=x"}, std::string("a\0\xff\r\n", 5));
  BOOST_TEST((unchanged.status == 0 && unchanged.out == std::string("a\0\xff\r\n", 5)));
  BOOST_TEST(Scan({"--replace", ""}, "a tok_1234.").out == "a .");
  BOOST_TEST(Scan({"--replace=x", "--offsets"}).status == 2);
  const std::string gap((1 << 20) - 4, ' ');
  BOOST_TEST((Scan({"--replace=*"}, gap + "tok_1234" + gap + "END").out == gap + "*" + gap + "*"));
}

BOOST_AUTO_TEST_CASE(a_span_never_takes_the_line_break_that_hyperscans_dollar_looks_at) {
  WriteFile("rules", "1:/tok$/\n");
  const Exit exit = Scan({"--replace=*"}, "a tok\n");
  BOOST_TEST((exit.status == 2 && exit.out.empty() && Contains(exit.err, "the flag m")));
  WriteFile("rules", "1:/tok$/m\n");
  BOOST_TEST(Scan({"--replace=*"}, "a tok\n").out == "a *\n");
}

BOOST_AUTO_TEST_CASE(replace_does_not_read_its_own_output) {
  const Exit exit = Scan({"--replace=*", "in/b", "/dev/stdout"});
  BOOST_TEST((exit.status == 2 && exit.out == "* *" && Contains(exit.err, "also the output")),
             exit.err);
}

BOOST_AUTO_TEST_CASE(replace_writes_nothing_that_it_could_not_check) {
  WriteFile("rules", "key\t(?s)BEGIN.*?END\n");
  WriteFile("large", "public BEGIN" + std::string(20 << 20, 's') + "END.");
  const Words words{"--rules", "rules", "--replace=*", "large"};
  BOOST_TEST(Run("kiln-scan", words).out == "public *.");
  const Exit exit = Run("kiln-scan", words, {"TMPDIR=/no/such/folder"});
  BOOST_TEST((exit.status == 2 && exit.out == "public " && Contains(exit.err, "TMPDIR")));
}

BOOST_AUTO_TEST_CASE(utf16_keeps_its_encoding_and_its_own_offsets) {
  WriteFile("rules", "number\t[0-9]+\n");
  for (const bool is_big_endian : {false, true}) {
    // A half of the Russian letter is the digit 0. Another program has appended the last number.
    WriteFile("wide", Utf16(u"а😀 12\xd800!", is_big_endian) + "5678\n");
    BOOST_TEST(Scan({"--offsets", "wide"}).out == "wide\tnumber\t10\t14\nwide\tnumber\t18\t22\n");
    BOOST_TEST(Scan({"--replace=#", "wide"}).out == Utf16(u"а😀 #\xd800!", is_big_endian) + "#\n");
  }
  WriteFile("rules", "password\tпароль=\\S+\n");
  WriteFile("wide", Utf16(u"hi ", false) + "пароль=секрет" + std::string("h\0 \0", 4));
  BOOST_TEST(Scan({"--replace=#", "wide"}).out == Utf16(u"hi ", false) + std::string("# \0", 3));
  BOOST_TEST(Contains(Scan({"--replace=#"}, std::string("\xff\xfe\0\0", 4)).err, "UTF-32"));
}

BOOST_AUTO_TEST_SUITE_END()
