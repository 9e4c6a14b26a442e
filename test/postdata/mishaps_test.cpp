// What people and other programs do to a directory, before a job and during it.
#include "core/os/draft.hpp"
#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Mishap : Dataset {
  // Has the next job call `mishap` once, when file 1 is complete.
  void Disturb(const std::function<void()>& mishap) {
    disturb = mishap;
    options.max_chunk = 300;
    options.file_finished = [](void* self, uint64_t file, const char* /*name*/) {
      if (file == 1) static_cast<Mishap*>(static_cast<Dataset*>(self))->disturb();
    };
  }

  kiln_status InitDisturbedBy(const std::function<void()>& mishap) {
    Disturb(mishap);
    return kiln_postdata_init(&options);
  }

  // Returns its path.
  std::string InitOtherIdentity(const std::string& name) {
    node_id[0] ^= 1;
    const std::string made = InitPart(name, 0, 5);
    node_id[0] ^= 1;
    return made;
  }

  void MoveToDrive(uint64_t file) const {
    fs::create_directory(drive);
    fs::rename(File(file), drive / File(file).filename());
    fs::create_symlink(fs::path("../drive") / File(file).filename(), File(file));
  }

  // The mount point stays, as an empty folder.
  void Unmount() const {
    fs::rename(drive, root / "unmounted");
    fs::create_directory(drive);
  }

  kiln_status Repair() {
    auto sampling = Sized<kiln_postdata_sampling>();
    sampling.percent = 100;
    options.flags |= KILN_POSTDATA_REPAIR;
    return kiln_postdata_verify(&options, &sampling, nullptr);
  }

  kiln_status MergeFrom(const std::string& part) const {
    const char* const name = part.c_str();
    return kiln_postdata_merge(&options, &name, 1);
  }

  void ExpectNoReset(kiln_status status, const std::string& text) const {
    const std::string before = Snapshot(path);
    EXPECT_FAILURE(kiln_postdata_reset(&options), status, text);
    BOOST_TEST(Snapshot(path) == before);
  }

  kiln_postdata_options options = Options();
  fs::path drive = root / "drive";
  std::function<void()> disturb;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(postdata_mishaps, Mishap)

// Windows does not let a directory go while a job has it open.
BOOST_AUTO_TEST_CASE(a_job_leaves_a_directory_that_took_its_name_alone, *NeedsPosix()) {
  const std::string other = InitOtherIdentity("other");
  const std::string theirs = Snapshot(other);
  for (const bool is_removed : {true, false}) {
    fs::remove_all(path);
    const kiln_status status = InitDisturbedBy([&] {
      fs::rename(path, root / "old");
      if (is_removed) fs::remove_all(root / "old");
      fs::copy(other, path);
    });
    EXPECT_FAILURE(status, KILN_ERROR_IO, "the directory was removed or replaced");
    BOOST_TEST(Snapshot(path) == theirs);
  }
}

BOOST_AUTO_TEST_CASE(a_job_stops_when_another_identitys_files_replace_its_own) {
  const std::string other = InitOtherIdentity("other");
  const kiln_status status = InitDisturbedBy([&] {
    for (const auto& entry : fs::directory_iterator(other)) {
      WriteFile(path / entry.path().filename(), ReadFile(entry));
    }
  });
  EXPECT_FAILURE(status, KILN_ERROR_IO, "its metadata was removed or replaced");
  BOOST_TEST(Snapshot(path) == Snapshot(other));
}

BOOST_AUTO_TEST_CASE(a_job_stops_when_its_lock_or_its_metadata_is_removed, *NeedsPosix()) {
  for (const char* name : {".kiln.lock", "postdata_metadata.json"}) {
    fs::remove_all(path);
    EXPECT_FAILURE(InitDisturbedBy([&] { fs::remove(fs::path(path) / name); }), KILN_ERROR_IO,
                   "was removed or replaced during the job");
    BOOST_TEST(!fs::exists(File(2)));
    Init();
    ExpectKnownData();
  }
}

BOOST_AUTO_TEST_CASE(a_job_succeeds_only_if_its_files_are_complete_at_the_end) {
  const std::vector<std::function<void()>> mishaps{[&] { fs::remove(File(0)); },
                                                   [&] { fs::resize_file(File(0), 160); }};
  for (const auto& mishap : mishaps) {
    fs::remove_all(path);
    EXPECT_FAILURE(InitDisturbedBy(mishap), KILN_ERROR_IO,
                   "postdata_0.bin' was changed or removed");
    Init();
    ExpectKnownData();
  }
}

BOOST_AUTO_TEST_CASE(a_job_neither_overwrites_nor_vouches_for_files_that_were_copied_in) {
  const fs::path other = InitOtherIdentity("other");
  for (const uint64_t file : {0U, 2U, 4U}) {
    fs::remove_all(path);
    const std::string theirs = ReadFile(other / File(file).filename());
    BOOST_TEST(InitDisturbedBy([&] { WriteFile(File(file), theirs); }) != KILN_OK);
    BOOST_TEST(Contains(kiln_last_error(), "during the job"));
    BOOST_TEST((ReadFile(File(file)) == theirs));
  }
}

BOOST_AUTO_TEST_CASE(a_merge_fails_when_its_part_becomes_anothers) {
  const std::string part = InitPart("part", 0, 5);
  Disturb([&] {
    for (const auto& entry : fs::directory_iterator(InitOtherIdentity("other"))) {
      WriteFile(part / entry.path().filename(), ReadFile(entry));
    }
  });
  EXPECT_FAILURE(MergeFrom(part), KILN_ERROR_MISMATCH, "NodeId");
  BOOST_TEST(!fs::exists(File(2)));
}

BOOST_AUTO_TEST_CASE(a_linked_file_with_other_contents_is_not_overwritten, *NeedsPosix()) {
  const fs::path theirs = InitOtherIdentity("other") / File(2).filename();
  Init();
  const std::string torn = ReadFile(File(2)).substr(0, 13);
  MoveToDrive(2);
  WriteFile(File(2), "notes of mine");
  EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_DAMAGED, "correct the link");
  BOOST_TEST(ReadFile(File(2)) == "notes of mine");
  WriteFile(File(2), torn);
  Init();
  ExpectKnownData();

  fs::remove(File(2));
  fs::create_hard_link(theirs, File(2));
  EXPECT_FAILURE(Repair(), KILN_ERROR_MISMATCH, "none of this data's labels");
}

BOOST_AUTO_TEST_CASE(reset_refuses_an_identity_that_it_cannot_check, *NeedsPosix()) {
  fs::create_directory(path);
  fs::create_symlink(drive / "metadata", Metadata());
  EXPECT_FAILURE(kiln_postdata_reset(&options), KILN_ERROR_MISMATCH, "nothing tells whose");
  BOOST_TEST(fs::is_symlink(Metadata()));
}

BOOST_AUTO_TEST_CASE(reset_refuses_a_range) {
  Init();
  options.first_file = 3;
  ExpectNoReset(kInvalid, "takes no range");
  options.first_file = 0;
  options.file_count = 1;
  ExpectNoReset(kInvalid, "takes no range");
}

BOOST_AUTO_TEST_CASE(reset_refuses_an_identity_that_anything_contradicts) {
  const fs::path other = InitOtherIdentity("other");
  Init();
  WriteFile(File(3), ReadFile(other / File(3).filename()));
  ExpectNoReset(KILN_ERROR_MISMATCH, "postdata_3.bin");

  fs::remove_all(path);
  fs::copy(other, path);
  ExpectNoReset(KILN_ERROR_MISMATCH, "NodeId");
  fs::remove(Metadata());
  ExpectNoReset(KILN_ERROR_MISMATCH, "without ids");

  fs::remove_all(path);
  options.node_id = nullptr;
  Check(kiln_postdata_init(&options));
  fs::remove(Metadata());
  options.node_id = node_id.data();
  ExpectNoReset(KILN_ERROR_MISMATCH, "identity.key");
}

BOOST_AUTO_TEST_CASE(reset_takes_the_right_identity_without_metadata) {
  Init();
  fs::remove(Metadata());
  Check(kiln_postdata_reset(&options));
  BOOST_TEST(fs::is_empty(path));
}

BOOST_AUTO_TEST_CASE(no_command_cuts_or_deletes_a_file_that_has_another_name, *NeedsPosix()) {
  units = 9;
  Init();
  for (const uint64_t file : {1U, 4U, 7U}) MoveToDrive(file);
  WriteFile(File(1), ReadFile(File(1)) + std::string(32, 'j'));
  WriteFile(File(2), ReadFile(File(2)) + std::string(32, 'j'));
  fs::create_hard_link(File(2), drive / "backup");
  const std::string before = Snapshot(drive);

  options.units = 9;
  Check(Repair());
  options.units = 5;
  options.flags = KILN_POSTDATA_SHRINK;
  Check(kiln_postdata_init(&options));
  ExpectKnownData();
  BOOST_TEST(Snapshot(drive) == before);

  MoveToDrive(0);
  options.flags = 0;
  Check(kiln_postdata_reset(&options));
  BOOST_TEST(fs::is_empty(path));
  BOOST_TEST(Sha256(ReadFile(drive / "postdata_0.bin")) == file_sha256[0]);
}

BOOST_AUTO_TEST_CASE(files_that_only_look_like_drafts_stay) {
  const std::string part = InitPart("part", 2, 3);
  fs::create_directory(path);
  const std::array names{"postdata_metadata.json.tmp", "postdata_2.bin.tmp", "identity.key.tmp",
                         ".kiln-0000000000000001-0000000000000001.tmp", ".kiln-notes.tmp"};
  for (const char* name : names) WriteFile(fs::path(path) / name, "mine");
  InitPart("data", 0, 2);
  Check(MergeFrom(part));
  Check(kiln_postdata_reset(&options));
  for (const char* name : names) BOOST_TEST(ReadFile(fs::path(path) / name) == "mine");
}

BOOST_AUTO_TEST_CASE(a_draft_is_removed_once_its_writer_is_gone, *NeedsPosix()) {
  fs::create_directory(path);
  fs::path name;
  {
    const Draft draft(File(0), OwnershipWithin(fs::path(path)));
    name = fs::directory_iterator(path)->path();
    RemoveAbandonedDrafts(fs::path(path));
    BOOST_TEST(fs::exists(name));
  }
  WriteFile(name, "left by a crash");
  Init();
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(nothing_is_written_beneath_an_empty_mount_point, *NeedsPosix()) {
  const std::string part = InitPart("part", 3, 2);
  Init();
  MoveToDrive(3);
  Unmount();
  const std::vector<std::function<kiln_status()>> commands{
      [&] { return kiln_postdata_init(&options); }, [&] { return Repair(); },
      [&] { return MergeFrom(part); }};
  for (const auto& command : commands) {
    options.flags = 0;
    EXPECT_FAILURE(command(), KILN_ERROR_IO, "drive/postdata_3.bin', which does not exist");
    BOOST_TEST(fs::is_empty(drive));
    options.flags = KILN_POSTDATA_CREATE_LINK_TARGETS;
    BOOST_TEST(command() == KILN_OK, kiln_last_error());
    ExpectKnownData();
    BOOST_TEST(fs::remove(drive / "postdata_3.bin"));
  }
}

BOOST_AUTO_TEST_CASE(a_drive_that_vanishes_during_a_job_stops_it, *NeedsPosix()) {
  Init();
  MoveToDrive(3);
  for (const uint64_t file : {1U, 3U}) fs::resize_file(File(file), 0);
  EXPECT_FAILURE(InitDisturbedBy([&] { Unmount(); }), KILN_ERROR_IO, "Is that drive mounted?");
  BOOST_TEST(fs::is_empty(drive));
}

BOOST_AUTO_TEST_CASE(a_directory_behind_a_broken_link_is_not_created, *NeedsPosix()) {
  fs::create_directory(drive);
  fs::create_symlink(drive / "smeshing", root / "link");
  for (const std::string& directory : {(root / "link").string(), (root / "link/data").string()}) {
    options.directory = directory.c_str();
    EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_IO, "Is that drive mounted?");
  }
  BOOST_TEST(fs::is_empty(drive));
}

BOOST_AUTO_TEST_SUITE_END()
