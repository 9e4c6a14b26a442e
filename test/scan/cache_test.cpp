// Compiled rules on disk.
#include "scan/scanning.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct RuleFolder : TemporaryDirectory {
  RuleFolder() {
    for (int i = 0; i < 100; ++i) patterns.push_back(fmt::format(R"(key{}_.\w{{200}})", i));
  }

  // Whether one of the rules matches a text that it does only in UTF-8 mode.
  [[nodiscard]] bool Finds(uint64_t flags) const {
    const Scanner scanner(context.get(), patterns, flags, root.string().c_str());
    return scanner.Batch({"key7_é" + std::string(200, 'x')}).front()[7] == '1';
  }

  [[nodiscard]] std::vector<fs::path> Entries() const {
    return {fs::directory_iterator(root), fs::directory_iterator()};
  }

  UniqueContext context = Open("cpu");
  Strings patterns;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scan_cache, RuleFolder)

BOOST_AUTO_TEST_CASE(an_entry_serves_only_the_same_patterns_and_mode) {
  BOOST_TEST(Finds(KILN_SCAN_UTF8));
  const fs::path entry = Entries().at(0);
  const fs::file_time_type long_ago = fs::last_write_time(entry) - std::chrono::hours(1);
  fs::last_write_time(entry, long_ago);
  BOOST_TEST(Finds(KILN_SCAN_UTF8));
  BOOST_TEST((fs::last_write_time(entry) == long_ago));
  BOOST_TEST(!Finds(0));
  patterns[7] += "y";
  BOOST_TEST(!Finds(KILN_SCAN_UTF8));
  BOOST_TEST(Entries().size() == 3U);
}

BOOST_AUTO_TEST_CASE(a_damaged_entry_is_rebuilt) {
  BOOST_TEST(Finds(KILN_SCAN_UTF8));
  const fs::path entry = Entries().at(0);
  const std::string whole = ReadFile(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string& damaged :
       {flipped, whole.substr(0, whole.size() - 1), std::string(),
        whole.substr(0, 40) + std::string(whole.size() - 40, '\xff')}) {
    WriteFile(entry, damaged);
    BOOST_TEST(Finds(KILN_SCAN_UTF8));
    BOOST_TEST((ReadFile(entry) == whole));
  }
}

BOOST_AUTO_TEST_CASE(refusals_are_kept_with_the_rules) {
  patterns[3] = "a(?=b)";
  for (int run = 0; run < 2; ++run) {
    BOOST_TEST(Finds(KILN_SCAN_UTF8 | KILN_SCAN_SKIP_REFUSED));
    BOOST_TEST(Entries().size() == 1U);
    BOOST_CHECK_THROW(std::ignore = Finds(KILN_SCAN_UTF8), Failure);
    BOOST_TEST(Contains(kiln_last_error(), "pattern 3, column 2: look-around"));
  }
}

BOOST_AUTO_TEST_CASE(old_entries_go_and_other_files_stay) {
  WriteFile(root / "rules-of-mine", "keep");
  for (int edit = 0; edit < 18; ++edit) {
    patterns[0] += "x";
    Compiled(patterns, 0, root.string().c_str());
  }
  BOOST_TEST(Entries().size() == 17U);
  BOOST_TEST(ReadFile(root / "rules-of-mine") == "keep");
}

BOOST_AUTO_TEST_SUITE_END()
