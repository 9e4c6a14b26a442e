// Whose entries the cache trusts, and where it writes.
#include "runtime/programs/cache.hpp"

#include "core/os/file.hpp"
#include "support/support.hpp"

#ifndef _WIN32
#include <unistd.h>
#endif

using namespace kiln;
using namespace kiln::test;

namespace {

struct CacheFolder : TemporaryDirectory {
  [[nodiscard]] std::string Loaded() const { return cache.Load("kind", {"key"}).value_or("miss"); }
  void Store(const char* value) const { cache.Store("kind", {"key"}, value); }
  [[nodiscard]] fs::path Entry() const {
    return cache.Open().value_or(Place(root)).path() / cache.EntryName("kind", {"key"});
  }

  Logger log{nullptr, nullptr};
  fs::path folder = root / "cache";
  Cache cache{folder, log};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cache_trust, CacheFolder)

BOOST_AUTO_TEST_CASE(an_entry_of_ours_is_loaded) {
  Store("value");
  BOOST_TEST(Loaded() == "value");
}

BOOST_AUTO_TEST_CASE(a_link_is_neither_read_nor_written_through, *NeedsPosix()) {
  Store("old");
  fs::rename(Entry(), root / "target");
  const std::string before = ReadFile(root / "target");
  for (const char* target : {"target", "absent"}) {
    fs::remove(Entry());
    fs::create_symlink(root / target, Entry());
    BOOST_TEST(Loaded() == "miss");
    Store("new");
    BOOST_TEST(Loaded() == "new");
  }
  BOOST_TEST(ReadFile(root / "target") == before);
  BOOST_TEST(!fs::exists(root / "absent"));
}

BOOST_AUTO_TEST_CASE(an_entry_that_others_may_write_is_a_miss_and_is_replaced, *NeedsPosix()) {
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    Store("old");
    fs::permissions(Entry(), others, fs::perm_options::add);
    BOOST_TEST(Loaded() == "miss");
    Store("new");
    BOOST_TEST(Loaded() == "new");
  }
}

BOOST_AUTO_TEST_CASE(in_a_shared_directory_only_a_private_folder_counts, *NeedsPosix()) {
  Store("outside");
  fs::permissions(folder, fs::perms::all);
  BOOST_TEST(Loaded() == "miss");
  Store("inside");
  BOOST_TEST(Loaded() == "inside");
  const fs::path own = Entry().parent_path();
  BOOST_TEST((own != folder && fs::status(own).permissions() == fs::perms::owner_all));

  fs::permissions(own, fs::perms::all);
  BOOST_TEST(Loaded() == "miss");
  fs::permissions(own, fs::perms::owner_all);
  fs::rename(own, root / "elsewhere");
  fs::create_directory_symlink(root / "elsewhere", own);
  const std::string before = Snapshot(root / "elsewhere");
  Store("through the link");
  BOOST_TEST(Loaded() == "miss");
  BOOST_TEST(Snapshot(root / "elsewhere") == before);
}

#ifndef _WIN32
BOOST_AUTO_TEST_CASE(the_folder_may_be_a_link_of_ours_and_of_nobody_else) {
  CreateOwnDirectory(root / "elsewhere");
  fs::create_directory_symlink(root / "elsewhere", folder);
  Store("value");
  BOOST_TEST(Loaded() == "value");
  // Only root can give a link away.
  const bool is_given = lchown(folder.c_str(), geteuid() + 1, getegid()) == 0;
  BOOST_TEST(Loaded() == (is_given ? "miss" : "value"));
}
#endif

BOOST_AUTO_TEST_SUITE_END()
