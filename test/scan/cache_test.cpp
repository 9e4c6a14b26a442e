// Compiled rules on disk.
#include "kiln/scan.hpp"
#include "scan/scanning.hpp"
#include "support/process.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct RuleFolder : TemporaryDirectory {
  RuleFolder() {
    for (int i = 0; i < 100; ++i) patterns.push_back(fmt::format(R"(key{}_.\w{{200}})", i));
  }

  [[nodiscard]] scan::Rules Compile(scan::RuleOptions options = {}) const {
    const std::string folder = root.string();
    options.cache_dir = folder.c_str();
    return scan::Rules(patterns, options);
  }

  [[nodiscard]] bool Finds(const scan::Rules& rules) const {
    const std::string text = "key7_é" + std::string(200, 'x');
    return !scan::Session(context, rules).Scan({std::string_view(text)}).empty();
  }

  [[nodiscard]] std::vector<fs::path> Entries() const {
    return {fs::directory_iterator(root), fs::directory_iterator()};
  }

  Context context{OpenClProvider()};
  Strings patterns;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scan_cache, RuleFolder)

BOOST_AUTO_TEST_CASE(an_entry_serves_only_the_same_patterns_and_mode) {
  BOOST_TEST(Finds(Compile({.utf8 = true})));
  const fs::path entry = Entries().at(0);
  const fs::file_time_type long_ago = fs::last_write_time(entry) - std::chrono::hours(1);
  fs::last_write_time(entry, long_ago);
  BOOST_TEST(Finds(Compile({.utf8 = true})));
  BOOST_TEST((fs::last_write_time(entry) == long_ago));
  BOOST_TEST(!Finds(Compile()));
  patterns[7] += "y";
  BOOST_TEST(!Finds(Compile({.utf8 = true})));
  BOOST_TEST(Entries().size() == 3U);
}

BOOST_AUTO_TEST_CASE(a_damaged_entry_is_rebuilt) {
  BOOST_TEST(Finds(Compile({.utf8 = true})));
  const fs::path entry = Entries().at(0);
  const std::string whole = ReadFile(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string& damaged :
       {flipped, whole.substr(0, whole.size() - 1), std::string(),
        whole.substr(0, 40) + std::string(whole.size() - 40, '\xff')}) {
    WriteFile(entry, damaged);
    BOOST_TEST(Finds(Compile({.utf8 = true})));
    BOOST_TEST((ReadFile(entry) == whole));
  }
}

BOOST_AUTO_TEST_CASE(refusals_are_kept_with_the_rules) {
  patterns[3] = "a(?=b)";
  for (int run = 0; run < 2; ++run) {
    const scan::Rules rules = Compile({.utf8 = true, .skip_refused = true});
    BOOST_TEST(Finds(rules));
    BOOST_TEST_REQUIRE(rules.skipped().size() == 1U);
    BOOST_TEST((rules.skipped()[0].pattern == 3 && rules.skipped()[0].column == 2));
    BOOST_TEST(Contains(rules.skipped()[0].reason, "look-around"));
    BOOST_CHECK_THROW(static_cast<void>(Compile({.utf8 = true})), scan::RefusedPatterns);
  }
}

BOOST_AUTO_TEST_CASE(old_entries_go_and_other_files_stay) {
  WriteFile(root / "rules-of-mine", "keep");
  for (int edit = 0; edit < 18; ++edit) {
    patterns[0] += "x";
    BOOST_TEST(Compile().row_words() == 4U);
  }
  BOOST_TEST(Entries().size() == 17U);
  BOOST_TEST(ReadFile(root / "rules-of-mine") == "keep");
}

BOOST_AUTO_TEST_SUITE_END()
