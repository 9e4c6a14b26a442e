// What the rest of Kiln assumes of every operating system.
#include <future>

#include "common/os/process.hpp"
#include "core/abi.hpp"
#include "core/os/draft.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_FIXTURE_TEST_SUITE(os, TemporaryDirectory)

BOOST_AUTO_TEST_CASE(files_have_utf8_names_and_64_bit_offsets) {
  const std::string name = "Grüße 日本";
  constexpr uint64_t kFar = (4 * kGiB) + 5;
  File file(root / ToPath(name), File::Mode::kWrite);
  BOOST_TEST((fs::directory_iterator(root)->path().filename() == u8"Grüße 日本"));
  BOOST_TEST(Contains(QuotePath(fs::directory_iterator(root)->path()), name));
  file.Write(1, AsBytes("near\n"));
  file.Write(kFar, AsBytes("far"));
  BOOST_TEST(file.size() == kFar + 3);
  Bytes read(3);
  file.Read(kFar, read);
  BOOST_TEST(Hex(read) == Hex(AsBytes("far")));
  EXPECT_FAILURE(Guard([&] { file.Read(kFar + 1, read); }), KILN_ERROR_IO, "ends early");
  file.Truncate(6);
  BOOST_TEST(ReadSmallFile(root / ToPath(name), 6).value_or("") == std::string("\0near\n", 6));
}

BOOST_AUTO_TEST_CASE(only_regular_files_are_files) {
  BOOST_TEST(!Examine(root / "absent" / "too").has_value());
  EXPECT_FAILURE(Guard([&] { Examine(root); }), KILN_ERROR_IO, "is not a regular file");
  EXPECT_FAILURE(Guard([&] { File(root, File::Mode::kRead); }), KILN_ERROR_IO, "not a regular");
  EXPECT_FAILURE(Guard([&] { File(root / "absent", File::Mode::kRead); }), KILN_ERROR_IO,
                 "cannot open");
  BOOST_TEST(FreeSpace(root / "absent" / "too") > 0U);
  BOOST_TEST(FileSystemId(root / "absent") == FileSystemId(root));
}

BOOST_AUTO_TEST_CASE(creating_never_overwrites) {
  CreateSmallFile(root / "file", "old", OwnershipWithin(root));
  ReplaceSmallFile(root / "file", "new");
  EXPECT_FAILURE(Guard([&] { CreateSmallFile(root / "file", "newer", OwnershipWithin(root)); }),
                 KILN_ERROR_IO, "exists");
  BOOST_TEST(ReadFile(root / "file") == "new");
  BOOST_TEST(std::distance(fs::directory_iterator(root), {}) == 1);
}

BOOST_AUTO_TEST_CASE(replacing_follows_no_link, *NeedsPosix()) {
  fs::create_symlink("target", root / "link");
  BOOST_TEST(LinkTarget(root / "link").path() == root / "target");
  ReplaceSmallFile(root / "link", "new");
  BOOST_TEST((!IsLink(root / "link") && !fs::exists(root / "target")));
  BOOST_TEST(ReadFile(root / "link") == "new");
  fs::create_symlink("loop", root / "loop");
  EXPECT_FAILURE(Guard([&] { LinkTarget(root / "loop"); }), KILN_ERROR_IO, "cannot follow");
}

BOOST_AUTO_TEST_CASE(locks_exclude_by_slot_and_leave_the_contents_open) {
  using enum File::Lock;
  File second(root / "lock", File::Mode::kWrite);
  {
    File first(root / "lock", File::Mode::kWrite);
    BOOST_TEST(first.TryLock(0, kExclusive));
    BOOST_TEST(!second.TryLock(0, kShared));
    BOOST_TEST(second.TryLock(1, kExclusive));
    second.Write(0, AsBytes("token"));
    BOOST_TEST(first.TryLock(0, kShared));
    BOOST_TEST(!second.TryLock(0, kExclusive));
    BOOST_TEST(second.TryLock(0, kShared));
    BOOST_TEST(second.TryLock(0, kNone));
    BOOST_TEST(!second.TryLock(0, kExclusive));
  }
  BOOST_TEST(second.TryLock(0, kExclusive));
  BOOST_TEST(second.IsStillAtPath());
  fs::rename(root / "lock", root / "moved");
  WriteFile(root / "lock", "");
  BOOST_TEST(!second.IsStillAtPath());
}

BOOST_AUTO_TEST_CASE(each_thread_has_its_own_text) {
  ThreadText() = "mine";
  const auto other = [] { return std::exchange(ThreadText(), std::string(1000, 'x')); };
  for (int i = 0; i < 20; ++i) BOOST_TEST(std::async(std::launch::async, other).get().empty());
  BOOST_TEST(ThreadText() == "mine");
}

BOOST_AUTO_TEST_CASE(the_system_describes_itself) {
  BOOST_TEST(tools::OwnPath().stem().string() == "test-core");
  BOOST_TEST(Environment("KILN_NEVER_SET").empty());
  BOOST_TEST(Contains(Environment("KILN_CACHE_DIR"), "cache"));
  BOOST_TEST(PhysicalMemory() > 256 * kMiB);
  BOOST_TEST(Contains(SharedLibrary("no-such-library").error(), "no-such-library"));
  const Pages pages(3 * kMiB);
  BOOST_TEST(std::count(pages.data(), pages.data() + (3 * kMiB), std::byte{0}) == 3 << 20);
}

BOOST_AUTO_TEST_SUITE_END()
