#include <algorithm>
#include <cmath>

#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Finished : Dataset {
  Finished() { Init(); }

  kiln_status Verify(double percent, uint32_t flags = 0, uint64_t seed = 1) {
    findings.clear();
    options.flags = flags;
    auto sampling = Sized<kiln_postdata_sampling>();
    sampling.percent = percent;
    sampling.seed = seed;
    sampling.user_data = &findings;
    sampling.finding = [](void* text, const kiln_postdata_finding* found) {
      *static_cast<std::string*>(text) +=
          fmt::format("{}@{} {};", found->name, found->offset, found->message);
    };
    return kiln_postdata_verify(&options, &sampling, &checked);
  }

  void FlipBit(uint64_t file, uint64_t offset) const {
    Overwrite(File(file), offset, {static_cast<char>(ReadFile(File(file)).at(offset) ^ 4)});
  }

  void ExpectNoRepair(const std::string& evidence) {
    const std::string before = Snapshot(path);
    EXPECT_FAILURE(Verify(100, KILN_POSTDATA_REPAIR), KILN_ERROR_MISMATCH, evidence);
    BOOST_TEST(Snapshot(path) == before);
  }

  kiln_postdata_options options = BareOptions();
  std::string findings;
  uint64_t checked = 0;
};

struct Parts : Dataset {
  using Dataset::Dataset;

  kiln_status Merge(const std::vector<std::string>& parts, uint32_t flags = 0) {
    std::vector<const char*> names(parts.size());
    std::ranges::transform(parts, names.begin(),
                           [](const std::string& part) { return part.c_str(); });
    kiln_postdata_options options = BareOptions();
    options.flags = flags;
    return kiln_postdata_merge(&options, names.data(), names.size());
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(postdata_verify, Finished)

BOOST_AUTO_TEST_CASE(sound_data_passes_and_every_file_is_sampled) {
  BOOST_TEST(Verify(100) == KILN_OK);
  BOOST_TEST(checked == 5005U);
  BOOST_TEST(Verify(1e-9) == KILN_OK);
  BOOST_TEST(checked == 10U);
  for (const double percent : {0.0, -1.0, 100.5, std::nan("")}) {
    EXPECT_FAILURE(Verify(percent), KILN_ERROR_INVALID_ARGUMENT, "above 0 and at most 100");
  }
}

BOOST_AUTO_TEST_CASE(every_bad_file_is_listed_and_only_those_are_rewritten) {
  FlipBit(0, 5003);
  fs::remove(File(1));
  fs::resize_file(File(2), 167);
  WriteFile(File(4), ReadFile(File(4)) + std::string(40, 'j'));
  const std::string damaged = Snapshot(path);
  EXPECT_FAILURE(Verify(100), KILN_ERROR_DAMAGED, "4 problems");
  BOOST_TEST(findings ==
             "postdata_1.bin@0 missing;"
             "postdata_2.bin@160 too short: 167 bytes instead of 16384;"
             "postdata_4.bin@14544 too long: 14584 bytes instead of 14544;"
             "postdata_0.bin@4992 wrong label;");
  BOOST_TEST(Snapshot(path) == damaged);

  const auto long_ago = fs::last_write_time(File(3)) - std::chrono::hours(1);
  fs::last_write_time(File(3), long_ago);
  BOOST_TEST(Verify(100, KILN_POSTDATA_REPAIR) == KILN_OK);
  ExpectKnownData();
  BOOST_TEST(Contains(notices, "postdata_0.bin: labels rewritten: 1\n"));
  BOOST_TEST((fs::last_write_time(File(3)) == long_ago));
}

BOOST_AUTO_TEST_CASE(a_sample_is_repeatable_and_its_repair_covers_the_whole_file) {
  Overwrite(File(2), 1600, std::string(8000, 'j'));
  FlipBit(2, 3);
  BOOST_TEST(Verify(1, 0, 1) == KILN_ERROR_DAMAGED);
  const std::string first = findings;
  Verify(1, 0, 1);
  BOOST_TEST(findings == first);
  Verify(1, 0, 2);
  BOOST_TEST(findings != first);
  BOOST_TEST(Verify(1, KILN_POSTDATA_REPAIR) == KILN_OK);
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(the_nonce_is_checked_and_repaired) {
  const auto expect = [&](const std::string& finding) {
    BOOST_TEST(Verify(1) == KILN_ERROR_DAMAGED);
    BOOST_TEST(Contains(findings, "postdata_metadata.json@0 " + finding));
    BOOST_TEST(Verify(1, KILN_POSTDATA_REPAIR) == KILN_OK);
    ExpectKnownData();
  };
  ReplaceInFile(Metadata(), "4127", "4128");
  expect("Nonce 4128 does not qualify");
  ReplaceInFile(Metadata(), "001a34", "000000");
  expect("NonceValue is 000000");
  RemoveNonce();
  fs::remove(File(4));
  expect("Nonce is missing");
}

BOOST_AUTO_TEST_CASE(a_range_ignores_other_files) {
  RemoveNonce();
  fs::remove(File(0));
  options.first_file = 1;
  BOOST_TEST(Verify(100) == KILN_OK);
}

BOOST_AUTO_TEST_CASE(an_unreadable_file_hides_no_other) {
  fs::remove(File(1));
  fs::create_directory(File(1));
  FlipBit(3, 0);
  EXPECT_FAILURE(Verify(100), KILN_ERROR_DAMAGED, "2 problems");
  BOOST_TEST(Contains(findings, "not a regular file;postdata_3.bin@0 wrong label"));
}

BOOST_AUTO_TEST_CASE(repair_refuses_wrong_parameters) {
  const std::string original = ReadFile(Metadata());
  const auto expect = [&](const char* from, const char* to, const char* evidence) {
    ReplaceInFile(Metadata(), from, to);
    ExpectNoRepair(evidence);
    WriteFile(Metadata(), original);
  };
  expect("RXx2", "AAAA", "at no N");
  expect("\"N\": 16", "\"N\": 32", "N 16, not 32");
  expect("\"NumUnits\": 5", "\"NumUnits\": 2", "wrong parameters");
  expect("1001", "1000", "valid labels beyond the end");
  expect("16384", "8192", "MaxFileSize 16384, not 8192");
  expect("16384", "16400", "MaxFileSize 16384, not 16400");
  for (const uint64_t file : {1U, 2U}) WriteFile(File(file), ReadFile(File(0)));
  ExpectNoRepair("postdata_2.bin holds none of this data's labels");
}

BOOST_AUTO_TEST_CASE(repair_refuses_a_link_to_foreign_data, *NeedsPosix()) {
  fs::remove(File(1));
  WriteFile(root / "elsewhere", ReadFile(File(0)));
  fs::create_symlink(root / "elsewhere", File(1));
  ExpectNoRepair("postdata_1.bin holds none of this data's labels");
}

BOOST_AUTO_TEST_CASE(bad_links_are_explained_and_not_written_through, *NeedsPosix()) {
  fs::remove(File(3));
  fs::create_symlink(root / "unmounted" / "3", File(3));
  BOOST_TEST(Verify(1) == KILN_ERROR_DAMAGED);
  BOOST_TEST(Contains(findings, "unmounted/3', which does not exist"));
  fs::remove(File(3));
  fs::create_symlink(File(2), File(3));
  const std::string before = Snapshot(path);
  EXPECT_FAILURE(Verify(100, KILN_POSTDATA_REPAIR), KILN_ERROR_IO,
                 "the same file as postdata_2.bin");
  BOOST_TEST(Snapshot(path) == before);
}

BOOST_AUTO_TEST_CASE(the_nonces_label_is_always_checked_and_a_better_nonce_is_mentioned) {
  FlipBit(4, (nonce - 4096) * 16);
  BOOST_TEST(Verify(1e-9) == KILN_ERROR_DAMAGED);
  BOOST_TEST(findings == "postdata_4.bin@496 wrong label;");
  FlipBit(4, (nonce - 4096) * 16);
  WriteFile(Metadata(), ReadFile(fs::path(InitPart("part", 0, 4)) / Metadata().filename()));
  BOOST_TEST(Verify(100) == KILN_OK);
  BOOST_TEST(Contains(notices, "but 4127 is smaller"));
}

BOOST_AUTO_TEST_CASE(a_file_of_junk_and_files_of_zeros_are_damage) {
  WriteFile(File(0), std::string(16384, 'j'));
  for (const uint64_t file : {1U, 2U, 3U}) WriteFile(File(file), std::string(16384, '\0'));
  BOOST_TEST(Verify(0.2, KILN_POSTDATA_REPAIR) == KILN_OK, kiln_last_error());
  ExpectKnownData();
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(postdata_merge, Parts)

BOOST_AUTO_TEST_CASE(three_parts_give_one_runs_directory_and_stay_as_they_were) {
  const std::vector parts{InitPart("a", 0, 2), InitPart("b", 4, 1), InitPart("c", 1, 3)};
  fs::resize_file(root / "a" / "postdata_1.bin", 100);
  const std::string before = Snapshot(parts[0]) + Snapshot(parts[1]) + Snapshot(parts[2]);
  Check(Merge(parts));
  ExpectKnownData();
  BOOST_TEST(Snapshot(parts[0]) + Snapshot(parts[1]) + Snapshot(parts[2]) == before);
  Dataset whole;
  whole.Init();
  BOOST_TEST(Snapshot(path) == Snapshot(whole.path));
}

BOOST_AUTO_TEST_CASE(moving_into_one_of_the_parts) {
  const std::vector parts{InitPart("data", 0, 2), InitPart("b", 2, 3)};
  Check(Merge(parts, KILN_POSTDATA_MOVE));
  ExpectKnownData();
  BOOST_TEST(!fs::exists(root / "b" / "postdata_2.bin"));
  Check(Merge(parts, KILN_POSTDATA_MOVE));
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(the_destinations_links_are_kept, *NeedsPosix()) {
  InitPart("data", 0, 3);
  for (const uint64_t file : {3U, 4U}) {
    fs::create_symlink(root / std::to_string(file), File(file));
    Check(Merge({InitPart(fmt::format("part{}", file), file, 1)},
                KILN_POSTDATA_CREATE_LINK_TARGETS | (file == 3 ? KILN_POSTDATA_MOVE : 0)));
    BOOST_TEST(fs::is_symlink(File(file)));
  }
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(parts_without_a_nonce_get_the_one_past_the_data) {
  Parts other("nonce_past_the_data");
  Check(other.Merge({other.InitPart("a", 0, 3)}));
  BOOST_TEST(other.State().has_nonce == 0U);
  Check(other.Merge({other.InitPart("b", 3, 1)}));
  other.ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(parts_that_do_not_belong_together_change_nothing) {
  const std::string first = InitPart("a", 0, 2);
  const auto expect = [&](const std::string& part, kiln_status status, const std::string& text) {
    EXPECT_FAILURE(Merge({first, part}), status, text);
    BOOST_TEST(!fs::exists(path));
  };
  expect((root / "absent").string(), KILN_ERROR_DAMAGED, "does not exist");
  const std::string foreign = InitPart("foreign", 2, 3);
  WriteFile(root / "foreign" / "postdata_3.bin", ReadFile(root / "a" / "postdata_0.bin"));
  expect(foreign, KILN_ERROR_DAMAGED, "postdata_3.bin");
  const std::string overlapping = InitPart("overlapping", 1, 4);
  Overwrite(root / "overlapping" / "postdata_1.bin", 80, "junk");
  expect(overlapping, KILN_ERROR_DAMAGED, "postdata_1.bin' differ");
  n = 32;
  expect(InitPart("n", 2, 3), KILN_ERROR_MISMATCH, "N 32, not 16");
  units = 6;
  expect(InitPart("units", 2, 3), KILN_ERROR_MISMATCH, "NumUnits 6, not 5");
  node_id[0] ^= 1;
  expect(InitPart("id", 2, 3), KILN_ERROR_MISMATCH, "NodeId");
}

BOOST_AUTO_TEST_SUITE_END()
