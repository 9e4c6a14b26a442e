#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Job : Dataset {
  using Dataset::Dataset;

  void Continue() {
    const kiln_postdata_options bare = BareOptions();
    Check(kiln_postdata_init(&bare));
  }

  void ExpectRefusal(const kiln_postdata_options& wishes, kiln_status status,
                     const std::string& text) const {
    const std::string before = Snapshot(path);
    EXPECT_FAILURE(kiln_postdata_init(&wishes), status, text);
    BOOST_TEST(Snapshot(path) == before);
  }

  // What an uninterrupted run with this many units leaves.
  static std::string Fresh(const char* name, uint64_t count) {
    Dataset other(name);
    other.units = count;
    other.Init();
    return Snapshot(other.path);
  }

  void RemoveRecordedN() const {
    ReplaceInFile(Metadata(),
                  "\t\"Scrypt\": {\n\t\t\"N\": 16,\n\t\t\"R\": 1,\n\t\t\"P\": 1\n\t},\n", "");
  }

  kiln_postdata_options options = Options();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(postdata_init, Job)

BOOST_AUTO_TEST_CASE(bad_parameters_create_nothing) {
  const auto expect = [&](uint64_t kiln_postdata_options::* field, uint64_t value,
                          const char* text) {
    options = Options();
    options.*field = value;
    EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_INVALID_ARGUMENT, text);
    BOOST_TEST(!fs::exists(path));
  };
  expect(&kiln_postdata_options::units, 0, "the units must be given");
  expect(&kiln_postdata_options::units, uint64_t{1} << 32, "NumUnits is 4294967296");
  expect(&kiln_postdata_options::labels_per_unit, 1, "must be 9 to");
  expect(&kiln_postdata_options::labels_per_unit, UINT64_MAX, "must be 9 to");
  expect(&kiln_postdata_options::max_file_size, 1008, "MaxFileSize is 1008");
  expect(&kiln_postdata_options::max_file_size, 1030, "multiple of 16");
  expect(&kiln_postdata_options::scrypt_n, 1000, "N is 1000");
  expect(&kiln_postdata_options::first_file, 5, "the files are 0 to 4");
  expect(&kiln_postdata_options::file_count, 6, "the files are 0 to 4");
}

BOOST_AUTO_TEST_CASE(free_space_is_checked_up_front) {
  options.labels_per_unit = options.max_file_size = uint64_t{1} << 50;
  EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_IO, "80.0 PiB more is needed");
  BOOST_TEST(!fs::exists(path));
}

BOOST_AUTO_TEST_CASE(few_units_get_a_warning) {
  units = 1;
  Init();
  BOOST_TEST(Contains(notices, "NumUnits is 1; mainnet takes 4"));
}

BOOST_AUTO_TEST_CASE(other_parameters_are_refused_by_name_and_change_nothing) {
  Init();
  const auto expect = [&](auto field, auto value, const std::string& text) {
    options = Options();
    options.*field = value;
    ExpectRefusal(options, KILN_ERROR_MISMATCH, text);
  };
  const Bytes other(32, 0x11);
  expect(&kiln_postdata_options::units, 4U, "NumUnits 5, not 4");
  expect(&kiln_postdata_options::labels_per_unit, 1000U, "LabelsPerUnit 1001, not 1000");
  expect(&kiln_postdata_options::max_file_size, 1024U, "MaxFileSize 16384, not 1024");
  expect(&kiln_postdata_options::scrypt_n, 32U, "N 16, not 32");
  expect(&kiln_postdata_options::node_id, other.data(), Hex(node_id) + ", not " + Hex(other));
  expect(&kiln_postdata_options::commitment_atx_id, other.data(),
         "CommitmentAtxId " + Hex(commitment_atx_id));
  RemoveRecordedN();
  expect(&kiln_postdata_options::scrypt_n, 32U, "N 16, not 32");
}

BOOST_AUTO_TEST_CASE(edited_metadata_does_not_destroy_data) {
  Init();
  ReplaceInFile(Metadata(), "\"NumUnits\": 5", "\"NumUnits\": 2");
  ExpectRefusal(BareOptions(), KILN_ERROR_MISMATCH, "--shrink, or KILN_POSTDATA_SHRINK");
  ReplaceInFile(Metadata(), "\"NumUnits\": 2", "\"NumUnits\": 5");
  ReplaceInFile(Metadata(), "\"N\": 16", "\"N\": 64");
  ExpectRefusal(BareOptions(), KILN_ERROR_MISMATCH, "N 16, not 64");
  ReplaceInFile(Metadata(), "RXx2", "AAAA");
  ExpectRefusal(BareOptions(), KILN_ERROR_MISMATCH, "at no N");
}

BOOST_AUTO_TEST_CASE(postclis_directory_continues_with_n_from_the_data) {
  Init();
  RemoveRecordedN();
  fs::resize_file(File(2), 1607);
  fs::remove(File(3));
  Continue();
  ExpectKnownData();
  BOOST_TEST(State().scrypt_n == 16U);
}

BOOST_AUTO_TEST_CASE(ends_that_a_crash_spoiled_are_recomputed) {
  Init();
  fs::resize_file(File(0), 7);
  Overwrite(File(1), 5,
            std::string(16379, '\0').replace(0, 1595, ReadFile(File(1)).substr(5, 1595)));
  WriteFile(File(2), ReadFile(File(2)).substr(0, 8000) + std::string(160, 'j'));
  WriteFile(File(3), std::string(16384, '\0'));
  WriteFile(File(4), ReadFile(File(4)) + "torn");
  Continue();
  ExpectKnownData();
  BOOST_TEST(Contains(notices, "cutting postdata_2.bin back from 8160 to 8000 bytes"));
}

BOOST_AUTO_TEST_CASE(a_foreign_file_is_not_built_upon) {
  Init();
  WriteFile(File(2), ReadFile(File(1)).substr(0, 4000));
  ExpectRefusal(BareOptions(), KILN_ERROR_DAMAGED, "postdata_2.bin' is wrong at offset 0");
}

BOOST_AUTO_TEST_CASE(lost_metadata_is_rebuilt_only_from_the_right_parameters) {
  Init();
  fs::remove(Metadata());
  ExpectRefusal(BareOptions(), KILN_ERROR_INVALID_ARGUMENT, "must be given");
  options.max_file_size = 0;
  options.flags = KILN_POSTDATA_SHRINK;
  ExpectRefusal(options, KILN_ERROR_MISMATCH, "MaxFileSize 16384, not 4294967296");
  Init();
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(growing_and_shrinking_give_what_a_fresh_run_gives) {
  for (const char* name : {"small", "nonce_past_the_data"}) {
    Job job(name);
    for (const uint64_t count : {4U, 5U, 40U, 9U, 4U, 1U, 3U}) {
      job.options.units = count;
      job.options.flags = KILN_POSTDATA_SHRINK;
      Check(kiln_postdata_init(&job.options));
      BOOST_TEST(Snapshot(job.path) == Fresh(name, count), name << " at " << count << " units");
    }
  }
}

BOOST_AUTO_TEST_CASE(units_raised_by_hand_recheck_the_nonce) {
  Init();
  ReplaceInFile(Metadata(), "\"NumUnits\": 5", "\"NumUnits\": 30");
  Continue();
  BOOST_TEST(Contains(notices, "nonce 4127 does not qualify for 30 units"));
  BOOST_TEST(Snapshot(path) == Fresh("small", 30));
}

BOOST_AUTO_TEST_CASE(a_lost_or_false_nonce_is_recovered_from_the_disk) {
  Init();
  RemoveNonce();
  Continue();
  ExpectKnownData();
  ReplaceInFile(Metadata(), "4127", "4128");
  Continue();
  ExpectKnownData();
  ReplaceInFile(Metadata(), "001a34", "000000");
  Continue();
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(damage_cannot_win_the_nonce) {
  Init();
  RemoveNonce();
  Overwrite(File(0), 160, std::string(63, '\0') + "x");
  options = BareOptions();
  Check(kiln_postdata_recover_nonce(&options));
  BOOST_TEST(State().nonce == nonce);
  BOOST_TEST(Contains(notices, "postdata_0.bin holds wrong labels"));
  options.file_count = 2;
  Check(kiln_postdata_recover_nonce(&options));
  BOOST_TEST(State().nonce == nonce);
}

BOOST_AUTO_TEST_CASE(a_subset_never_searches_past_its_range) {
  Job job("nonce_past_the_data");
  job.InitPart("data", 1, 3);
  BOOST_TEST(ReadFile(job.Metadata()).find("Nonce") == std::string::npos);
  BOOST_TEST(ReadFile(job.Metadata()).find("LastPosition") == std::string::npos);
  BOOST_TEST(!fs::exists(job.File(0)));
  job.Continue();
  job.ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(an_interrupted_search_past_the_data_continues) {
  Job job("nonce_past_the_data");
  const UniqueControl control = MakeControl();
  job.options.control = control.get();
  job.options.max_chunk = 2;
  job.on_progress = [&](const kiln_postdata_progress& progress) {
    if (progress.phase == KILN_POSTDATA_SEARCHING) kiln_control_cancel(control.get());
  };
  BOOST_TEST(kiln_postdata_init(&job.options) == KILN_ERROR_CANCELLED);
  BOOST_TEST(Contains(ReadFile(job.Metadata()), "\"LastPosition\": 2"));
  job.Continue();
  job.ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(linked_files_work, *NeedsPosix()) {
  Init();
  fs::create_directory(root / "drive");
  fs::resize_file(File(3), 160);
  for (const uint64_t file : {1U, 3U, 4U}) {
    fs::rename(File(file), root / "drive" / std::to_string(file));
    fs::create_symlink(fs::path("../drive") / std::to_string(file), File(file));
  }
  WriteFile(root / "drive" / "4", "");
  BOOST_TEST(State().complete_files == 3U);
  Continue();
  ExpectKnownData();
  BOOST_TEST((fs::is_symlink(File(3)) && fs::is_symlink(File(4))));
}

BOOST_AUTO_TEST_CASE(a_second_job_is_refused_but_teammates_are_not) {
  kiln_postdata_job* first = nullptr;
  kiln_postdata_job* second = nullptr;
  kiln_postdata_job* stranger = nullptr;
  uint32_t leads = 0;
  Check(kiln_postdata_job_create(&options, 7, &first, &leads));
  BOOST_TEST(leads == 1U);
  Check(kiln_postdata_job_create(&options, 7, &second, &leads));
  BOOST_TEST(leads == 0U);
  EXPECT_FAILURE(kiln_postdata_job_create(&options, 8, &stranger, nullptr), KILN_ERROR_BUSY,
                 "another job");
  // The best nonce is in file 4, and must outlive the teammate's worse ones.
  Check(kiln_postdata_job_fill(first, 4));
  kiln_postdata_job_destroy(first);
  EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_BUSY, "another job");
  EXPECT_FAILURE(kiln_postdata_reset(&options), KILN_ERROR_BUSY, "another job");
  for (const uint64_t file : {0U, 1U, 2U, 3U}) Check(kiln_postdata_job_fill(second, file));
  EXPECT_FAILURE(kiln_postdata_job_fill(second, 5), KILN_ERROR_INVALID_ARGUMENT, "0 to 4");
  EXPECT_FAILURE(kiln_postdata_job_offer_nonce(second, 0), KILN_ERROR_INVALID_ARGUMENT,
                 "does not qualify");
  kiln_postdata_job_destroy(second);
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(progress_counts_the_labels_of_earlier_runs) {
  InitPart("data", 0, 2);
  std::vector<uint64_t> reports;
  on_progress = [&](const kiln_postdata_progress& progress) {
    if (progress.phase != KILN_POSTDATA_WRITING) return;
    reports.push_back(progress.labels_done);
    BOOST_TEST(progress.labels_total == 5005U);
  };
  Continue();
  BOOST_TEST(reports.front() == 2048U);
  BOOST_TEST(reports.back() == 5005U);
  BOOST_TEST(std::ranges::is_sorted(reports));
}

BOOST_AUTO_TEST_SUITE_END()
